package calc

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

const (
	maxDigits = 5_000
	maxBits   = 16_610 // of a number with maxDigits
	// roundedBits is the precision kept of a fraction that has outgrown maxBits.
	roundedBits = 256
	// shownDigits is how much of a float64 can be relied on after a few steps.
	shownDigits = 14
	noise       = 1e-14
	maxDecimals = 40
)

var (
	errDivision = problem("Division by zero.", "Check the divisor.")
	errSize     = problem(fmt.Sprintf("A number would have more than %d digits.", maxDigits), "Use smaller numbers, or logarithms.")
	errRange    = problem("A number is out of this function's range, 1e-307 to 1e308.", "Scale it first.")
)

// A number is a fraction. Its Rat is never changed once made.
type number struct {
	*big.Rat
	approximate bool
	percent     bool // written as 10%, which matters after + and -
}

func whole(n int64) number { return number{Rat: big.NewRat(n, 1)} }

// derive returns value as a number that is approximate if any of its sources is.
func derive(value *big.Rat, sources ...number) number {
	n := number{Rat: value}
	for _, source := range sources {
		n.approximate = n.approximate || source.approximate
	}
	return n
}

func fromFloat(f float64) (number, error) {
	switch {
	case math.IsNaN(f):
		return number{}, problem("The result is not a real number.", "Check the function's argument.")
	case math.IsInf(f, 0):
		return number{}, errRange
	}
	return number{Rat: new(big.Rat).SetFloat64(f), approximate: true}, nil
}

func (n number) float() (float64, error) {
	f, _ := n.Float64()
	if math.IsInf(f, 0) || n.Sign() != 0 && math.Abs(f) < 1e-307 {
		return 0, errRange
	}
	return f, nil
}

func (n number) bigFloat() *big.Float { return new(big.Float).SetPrec(roundedBits).SetRat(n.Rat) }

func (n number) bits() int { return max(n.Num().BitLen(), n.Denom().BitLen()) }

// bounded refuses a number that is too large or too small, and rounds one that is merely too long.
func (n number) bounded() (number, error) {
	if n.bits() <= maxBits {
		return n, nil
	}
	return fromBigFloat(n.bigFloat())
}

func fromBigFloat(f *big.Float) (number, error) {
	if exponent := f.MantExp(nil); f.IsInf() || f.Sign() == 0 || max(exponent, -exponent) > maxBits {
		return number{}, errSize
	}
	value, _ := f.Rat(nil)
	return number{Rat: value, approximate: true}, nil
}

// settled drops an approximation's last, unreliable digits, so that 2.9999999999999996 floors to 3.
func (n number) settled() number {
	if n.approximate {
		n.Rat, _ = new(big.Rat).SetString(n.bigFloat().Text('e', shownDigits-1))
	}
	return n
}

func (n number) negated() number {
	n.Rat = new(big.Rat).Neg(n.Rat)
	return n
}

func (n number) abs() number { return derive(new(big.Rat).Abs(n.Rat), n) }

func (n number) floor() number {
	n = n.settled()
	return derive(new(big.Rat).SetInt(new(big.Int).Div(n.Num(), n.Denom())), n)
}

func add(a, b number) number {
	sum := derive(new(big.Rat).Add(a.Rat, b.Rat), a, b)
	// What is left when two approximations cancel is their error.
	if sum.approximate && a.Sign() != 0 {
		if share, _ := new(big.Rat).Quo(sum.Rat, a.Rat).Float64(); math.Abs(share) < noise {
			sum.Rat = new(big.Rat)
		}
	}
	return sum
}

func multiply(a, b number) number { return derive(new(big.Rat).Mul(a.Rat, b.Rat), a, b) }

func divide(a, b number) (number, error) {
	if b.Sign() == 0 {
		return number{}, errDivision
	}
	return derive(new(big.Rat).Quo(a.Rat, b.Rat), a, b), nil
}

func floorDivide(a, b number) (number, error) {
	quotient, err := divide(a, b)
	if err != nil {
		return number{}, err
	}
	return quotient.floor(), nil
}

// remainder has the sign of b, as in spreadsheets.
func remainder(a, b number) (number, error) {
	quotient, err := floorDivide(a, b)
	if err != nil {
		return number{}, err
	}
	if quotient.approximate && compare(quotient.abs(), whole(1e12)) > 0 {
		return number{}, problem("The number is not known exactly enough for a remainder.", "Use exact numbers, or smaller ones.")
	}
	return add(a, multiply(quotient, b).negated()), nil
}

// text writes the number in full where that is possible, and else after a ≈.
func (n number) text() string {
	decimals, ends := n.FloatPrec()
	if !n.approximate && ends && decimals <= maxDecimals {
		return n.FloatString(decimals)
	}
	text := n.bigFloat().Text('g', shownDigits)
	if !n.approximate && n.abs().Cmp(big.NewRat(1, 1)) > 0 {
		text = strings.TrimSuffix(strings.TrimRight(n.FloatString(shownDigits), "0"), ".")
	}
	if !n.approximate && n.bits() < 32 {
		text += " (exactly " + n.RatString() + ")"
	}
	return "≈ " + text
}
