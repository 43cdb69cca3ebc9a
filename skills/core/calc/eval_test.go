package calc

import (
	"errors"
	"strings"
	"testing"

	"errand/skills"
)

func wantProblem(t *testing.T, input any, got string, err error, want string) {
	t.Helper()
	p, ok := errors.AsType[*skills.Problem](err)
	if !ok || p.Fix == "" || !strings.Contains(p.Error(), want) {
		t.Errorf("%.60v gave %.60q, %v; want a problem with %q", input, got, err, want)
	}
}

func TestArithmetic(t *testing.T) {
	const ofAmount = "\nA percentage after + or - was taken of the amount before it."
	const ofDivisor = "\nA remainder has the sign of the divisor."
	for expression, want := range map[string]string{
		"0.1+0.2":                       "0.3",
		"$19.99 × 3 − $.97 =":           "59",
		"2 + 3 * 4 - 6 / 2 / 3":         "13",
		"2^100":                         "1267650600228229401496703205376",
		"9007199254740993 + 1":          "9007199254740994",
		"2**3**2":                       "512",
		"-2^2":                          "-4",
		"(-2)^3 + 2^-2 + 0^0":           "-6.75",
		"(-1)^(10^100)":                 "1",
		"3x4 + 5²":                      "37",
		"1_000 + 1.5e3 + 0xFE + 010":    "2764",
		"25!":                           "15511210043330985984000000",
		"1000!/999!":                    "1000",
		"1/3":                           "≈ 0.33333333333333 (exactly 1/3)",
		"1/3*3":                         "1",
		"10^20/3":                       "≈ 33333333333333333333.33333333333333",
		"1e-50":                         "≈ 1e-50",
		"15% of 80":                     "12",
		"20% off 80":                    "64",
		"100 + 50 * 10%":                "105",
		"10% + 5% - 1%":                 "0.14",
		"200 + 10%":                     "220" + ofAmount,
		"200 - 10% - 5":                 "175" + ofAmount,
		"1000 * (1 + 5%)^2":             "1102.5" + ofAmount,
		"10 % 3 + 10%4 + 7.5 mod 2":     "4.5",
		"10 % -3":                       "-2" + ofDivisor,
		"10%-3":                         "-2.9\nThe % before - was read as percent; for a remainder, write mod.",
		"-7 // 2":                       "-4",
		"round(2.675, 2)":               "2.68",
		"round(-2.5) + round(1250, -2)": "1297",
		"floor(-1.5) * ceil(1.2)":       "-4",
		"trunc(-1.9) + abs(-3)":         "2",
		"sqrt(0.25) + cbrt(-27)":        "-2.5",
		"8^(2/3)":                       "4",
		"sqrt(10^400) / 10^199":         "10",
		"SQRT(2)":                       "≈ 1.4142135623731",
		"2^10.5":                        "≈ 1448.15468787",
		"2^-0.5":                        "≈ 0.70710678118655",
		"sqrt(2)^2 - 2":                 "≈ 0",
		"(1 + 0.05/365)^(365*30)":       "≈ 4.4812286885245",
		"exp(1) + tau - 2*π":            "≈ 2.718281828459",
		"floor(log10(1000))":            "≈ 3",
		"log(81, 3) + log2(2^2000)":     "≈ 2004",
		"ln(1 + 1e-20)":                 "≈ 1e-20",
		"sin(pi) + cos(90°)":            "≈ 0",
		"sin(210 deg)":                  "≈ -0.5",
		"tan(radians(45))":              "≈ 1",
		"degrees(acos(0.5))":            "≈ 60",
		"max(1,500) + min(3, 2, 4)":     "502",
		"sum(0.1, 0.2) + avg(1, 2)":     "1.8",
		"median(9, 1, 2, 4)":            "3",
		"gcd(12, -18) + lcm(4, 6)":      "18",
	} {
		if got, err := evaluate(expression); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", expression, got, err, want)
		}
	}
}

func TestRefusedArithmetic(t *testing.T) {
	for want, expressions := range map[string][]string{
		"with a point (1.5)":    {"1,5", "1,000", "(1,000) * 2", "1.000.000", "sqrt(1,5)", "max(1,000)", "sum(1,200, 300)", "sum(1,5, 2,5)", "round(1,234.5)"},
		"Division by zero":      {"1/0", "1 % 0", "1//(2-2)", "0^-1", "tan(pi/2)", "log(2, 1)"},
		"more than 5000 digits": {"9^9^9", "9^9^9^9", "2^20000", "0.1^1e9", "2^(10^18)", "2^(1e9+0.5)", "1e999999999", "1e-9223372036854775808", "1e9!", "4000!", "1e4000*1e4000", "exp(1e6)"},
		"not a real number":     {"sqrt(-1)", "asin(2)", "(-2)^pi"},
		"exactly enough":        {"pi * 1e20 mod 7"},
		"above zero":            {"ln(0)"},
		"whole number":          {"2.5!", "gcd(1.5, 3)"},
		"ln(x) or log10(x)":     {"log(100)"},
		"operator is missing":   {"1 000", "6/2(1+2)", "5 apples", "5!!"},
		"do not match":          {"(1", "1)", "max(1"},
		"ends where":            {"", "1 +"},
		"number is missing":     {"* 2", "max()"},
		"is not known":          {"foo(2)"},
		"not part of":           {"1 < 2", "1'000"},
		"mixes $ and €":         {"$1 + €1"},
		"longer than 10000":     {strings.Repeat("(", 10_001)},
	} {
		for _, expression := range expressions {
			got, err := evaluate(expression)
			wantProblem(t, expression, got, err, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	f.Add("round(-1.5e3 ^ (2/3) + 10% of 5!, 2) mod sin(3 deg)")
	f.Add("lcm(0x10, 4) // log(median(1,2), 1e-300) ** pi")
	f.Fuzz(func(t *testing.T, expression string) {
		got, err := evaluate(expression)
		if err != nil {
			wantProblem(t, expression, got, err, "")
		} else if got == "" || len(got) > maxDigits+300 {
			t.Errorf("%q gave %d bytes", expression, len(got))
		}
	})
}
