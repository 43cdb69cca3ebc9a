package calc

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"sync"
)

const (
	piDigits  = "3.141592653589793238462643383279502884197"
	eDigits   = "2.718281828459045235360287471352662497757"
	tauDigits = "6.283185307179586476925286766559005768394"
)

func constant(digits string) number {
	value, _ := new(big.Rat).SetString(digits)
	return number{Rat: value, approximate: true}
}

func degree() number { return multiply(constant(piDigits), number{Rat: big.NewRat(1, 180)}) }

type function struct {
	fewest, most int // arguments
	usage        string
	apply        func([]number) (number, error)
}

var functions = sync.OnceValue(func() map[string]function {
	return map[string]function{
		"abs":       plain(number.abs),
		"floor":     plain(number.floor),
		"ceil":      plain(func(x number) number { return x.negated().floor().negated() }),
		"trunc":     plain(func(x number) number { return withSignOf(x, x.abs().floor()) }),
		"round":     {1, 2, "(x, decimals)", round},
		"sqrt":      unary(func(x number) (number, error) { return power(x, number{Rat: big.NewRat(1, 2)}) }),
		"cbrt":      unary(func(x number) (number, error) { return power(x, number{Rat: big.NewRat(1, 3)}) }),
		"exp":       unary(func(x number) (number, error) { return power(constant(eDigits), x) }),
		"factorial": unary(factorial),
		"pow":       binary(power),
		"mod":       binary(remainder),
		"ln":        unary(ln),
		"log2":      unary(func(x number) (number, error) { return logarithm(x, whole(2)) }),
		"log10":     unary(func(x number) (number, error) { return logarithm(x, whole(10)) }),
		"log":       {2, 2, "(x, base), ln(x) or log10(x)", binary(logarithm).apply},
		"sin":       unary(sine),
		"cos":       unary(cosine),
		"tan":       unary(tangent),
		"asin":      floating(math.Asin),
		"acos":      floating(math.Acos),
		"atan":      floating(math.Atan),
		"radians":   plain(func(x number) number { return multiply(x, degree()) }),
		"degrees":   unary(func(x number) (number, error) { return divide(x, degree()) }),
		"min":       variadic(func(all []number) (number, error) { return slices.MinFunc(all, compare), nil }),
		"max":       variadic(func(all []number) (number, error) { return slices.MaxFunc(all, compare), nil }),
		"sum":       variadic(sum),
		"avg":       variadic(mean),
		"mean":      variadic(mean),
		"median":    variadic(median),
		"gcd":       overWholes(gcd),
		"lcm":       overWholes(lcm),
	}
})

func functionNames() string { return strings.Join(slices.Sorted(maps.Keys(functions())), ", ") }

func unary(f func(number) (number, error)) function {
	return function{1, 1, "(x)", func(in []number) (number, error) { return f(in[0]) }}
}

func binary(f func(a, b number) (number, error)) function {
	return function{2, 2, "(x, y)", func(in []number) (number, error) { return f(in[0], in[1]) }}
}

func variadic(f func([]number) (number, error)) function {
	return function{1, math.MaxInt, "(a, b, ...)", f}
}

func plain(f func(number) number) function {
	return unary(func(x number) (number, error) { return f(x), nil })
}

func floating(f func(float64) float64) function {
	return unary(func(x number) (number, error) { return viaFloat(f, x) })
}

func viaFloat(f func(float64) float64, x number) (number, error) {
	value, err := x.float()
	if err != nil {
		return number{}, err
	}
	return fromFloat(f(value))
}

func compare(a, b number) int { return a.Cmp(b.Rat) }

func withSignOf(x, size number) number { return multiply(whole(int64(x.Sign())), size) }

// round takes halves away from zero, as money does.
func round(in []number) (number, error) {
	decimals := whole(0)
	if len(in) == 2 {
		decimals = in[1]
	}
	if !decimals.IsInt() || compare(decimals.abs(), whole(maxDecimals)) > 0 {
		return number{}, problem(fmt.Sprintf("round keeps a whole number of decimals, %d at most.", maxDecimals), commaFix)
	}
	scale, err := power(whole(10), decimals)
	if err != nil {
		return number{}, err
	}
	size := add(multiply(in[0].abs(), scale), number{Rat: big.NewRat(1, 2)}).floor()
	return divide(withSignOf(in[0], size), scale)
}

func factorial(x number) (number, error) {
	switch x = x.settled(); {
	case !x.IsInt() || x.Sign() < 0:
		return number{}, problem("A factorial needs a whole number, 0 or more.", "Check the number before the !.")
	case compare(x, whole(maxDigits)) > 0:
		return number{}, errSize
	}
	return derive(new(big.Rat).SetInt(new(big.Int).MulRange(1, x.Num().Int64())), x).bounded()
}

func ln(x number) (number, error) {
	if x.Sign() <= 0 {
		return number{}, problem("Only a number above zero has a logarithm.", "Check the sign.")
	}
	var mantissa big.Float
	exponent := x.bigFloat().MantExp(&mantissa)
	if exponent == 0 || exponent == 1 {
		return viaFloat(math.Log1p, add(x, whole(-1))) // keeps the digits of a number near 1
	}
	fraction, _ := mantissa.Float64()
	return fromFloat(math.Log(fraction) + float64(exponent)*math.Ln2)
}

func logarithm(x, base number) (number, error) {
	top, err := ln(x)
	if err != nil {
		return number{}, err
	}
	bottom, err := ln(base)
	if err != nil {
		return number{}, err
	}
	return divide(top, bottom)
}

// sine first takes away the nearest multiple of pi, so that sin(pi) is 0 and a large angle keeps its digits.
func sine(x number) (number, error) {
	if compare(x.abs(), whole(1e12)) > 0 {
		return number{}, problem("The angle is larger than 1e12.", "Take whole turns off it first.")
	}
	radians, _ := x.Float64()
	halfTurns := int64(math.Round(radians / math.Pi))
	rest := add(x, multiply(whole(-halfTurns), constant(piDigits)))
	if halfTurns%2 != 0 {
		rest = rest.negated()
	}
	return viaFloat(math.Sin, rest)
}

func cosine(x number) (number, error) { return sine(add(x, multiply(whole(90), degree()))) }

func tangent(x number) (number, error) {
	top, err := sine(x)
	if err != nil {
		return number{}, err
	}
	bottom, err := cosine(x)
	if err != nil {
		return number{}, err
	}
	return divide(top, bottom)
}

func sum(all []number) (total number, err error) {
	total = whole(0)
	for _, x := range all {
		if total, err = add(total, x).bounded(); err != nil {
			break
		}
	}
	return total, err
}

func mean(all []number) (number, error) {
	total, err := sum(all)
	if err != nil {
		return number{}, err
	}
	return divide(total, whole(int64(len(all))))
}

func median(all []number) (number, error) {
	slices.SortFunc(all, compare)
	return mean(all[(len(all)-1)/2 : len(all)/2+1])
}

func overWholes(f func(a, b *big.Int) *big.Int) function {
	return variadic(func(all []number) (number, error) {
		result := all[0].Num()
		for _, x := range all {
			if !x.IsInt() {
				return number{}, problem("gcd and lcm need whole numbers.", "Round them first.")
			}
			if result = f(result, x.Num()); result.BitLen() > maxBits {
				return number{}, errSize
			}
		}
		return derive(new(big.Rat).SetInt(result), all...), nil
	})
}

func gcd(a, b *big.Int) *big.Int { return new(big.Int).GCD(nil, nil, a, b) }

func lcm(a, b *big.Int) *big.Int {
	product := new(big.Int).Mul(a, b)
	if product.Sign() == 0 {
		return product
	}
	return product.Abs(product).Quo(product, gcd(a, b))
}
