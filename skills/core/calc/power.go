package calc

import (
	"math"
	"math/big"
)

const maxExactRoot = 64

func power(base, exponent number) (number, error) {
	switch {
	case exponent.Sign() == 0:
		return derive(big.NewRat(1, 1), exponent), nil
	case base.Sign() == 0 && exponent.Sign() < 0:
		return number{}, errDivision
	case base.Sign() == 0:
		return derive(base.Rat, base), nil
	case base.Sign() < 0:
		return negativePower(base, exponent)
	case exponent.IsInt():
		return wholePower(derive(base.Rat, base, exponent), exponent.Num())
	}
	if root, ok := exactRoot(base, exponent.Denom()); ok {
		return wholePower(derive(root, base, exponent), exponent.Num())
	}
	// The whole part of the exponent goes apart, where it loses no precision.
	wholePart := new(big.Int).Quo(exponent.Num(), exponent.Denom())
	large, err := wholePower(base, wholePart)
	if err != nil {
		return number{}, err
	}
	x, err := base.float()
	if err != nil {
		return number{}, err
	}
	fraction, _ := new(big.Rat).Sub(exponent.Rat, new(big.Rat).SetInt(wholePart)).Float64()
	small, err := fromFloat(math.Pow(x, fraction))
	if err != nil {
		return number{}, err
	}
	return multiply(large, small).bounded()
}

func negativePower(base, exponent number) (number, error) {
	exponent = exponent.settled()
	if exponent.Denom().Bit(0) == 0 || exponent.approximate && !exponent.IsInt() {
		return number{}, problem("This root of a negative number is not a real number.", "Check the sign.")
	}
	result, err := power(base.negated(), exponent)
	if err == nil && exponent.Num().Bit(0) == 1 {
		result = result.negated()
	}
	return result, err
}

// wholePower raises a positive base. It is exact unless the fraction would be too long,
// as it is for daily interest over decades.
func wholePower(base number, exponent *big.Int) (number, error) {
	if base.Cmp(big.NewRat(1, 1)) == 0 {
		return base, nil
	}
	if exponent.BitLen() > 62 {
		return number{}, errSize
	}
	count := exponent.Int64()
	if count < 0 {
		base, count = derive(new(big.Rat).Inv(base.Rat), base), -count
	}
	if count <= int64(maxBits/(base.bits()-1)) {
		raise := func(n *big.Int) *big.Int { return new(big.Int).Exp(n, big.NewInt(count), nil) }
		return derive(new(big.Rat).SetFrac(raise(base.Num()), raise(base.Denom())), base).bounded()
	}
	result := big.NewFloat(1).SetPrec(roundedBits)
	for square := base.bigFloat(); count > 0; count >>= 1 {
		if count&1 == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	return fromBigFloat(result)
}

// exactRoot finds the root of a positive base where that is a fraction.
func exactRoot(base number, degree *big.Int) (*big.Rat, bool) {
	if degree.Cmp(big.NewInt(maxExactRoot)) > 0 {
		return nil, false
	}
	top, topExact := wholeRoot(base.Num(), degree)
	bottom, bottomExact := wholeRoot(base.Denom(), degree)
	return new(big.Rat).SetFrac(top, bottom), topExact && bottomExact
}

// wholeRoot uses Newton's method, from above.
func wholeRoot(n, degree *big.Int) (root *big.Int, exact bool) {
	lower := new(big.Int).Sub(degree, big.NewInt(1))
	root = new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen()/int(degree.Int64())+1))
	for {
		next := new(big.Int).Quo(n, new(big.Int).Exp(root, lower, nil))
		next.Add(next, new(big.Int).Mul(root, lower)).Quo(next, degree)
		if next.Cmp(root) >= 0 {
			return root, new(big.Int).Exp(root, degree, nil).Cmp(n) == 0
		}
		root = next
	}
}
