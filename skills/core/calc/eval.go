package calc

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

const maxExpression = 10_000

var errComma = problem("A comma here is ambiguous: it may mark decimals or thousands.", commaFix)

// An evaluator works out an expression while it reads it. From loose to tight, the levels are
// sum, product, signed, raised, suffixed and operand.
type evaluator struct {
	notes
	tokens []token
	at     int
}

func evaluate(expression string) (string, error) {
	if len(expression) > maxExpression {
		return "", problem(fmt.Sprintf("The expression is longer than %d characters.", maxExpression), "Work it out in parts.")
	}
	tokens, err := tokenize(expression)
	if err != nil {
		return "", err
	}
	e := &evaluator{tokens: tokens}
	result, err := e.sum()
	if err != nil {
		return "", err
	}
	if e.peek(0).kind != end {
		return "", e.unexpected()
	}
	return e.below(result.text()), nil
}

func (e *evaluator) peek(ahead int) token { return e.tokens[min(e.at+ahead, len(e.tokens)-1)] }

// take moves past the next token and returns it if it is one of these, and else returns "".
func (e *evaluator) take(texts ...string) string {
	next := e.peek(0).text
	if !slices.Contains(texts, next) {
		return ""
	}
	e.at++
	return next
}

// unexpected explains the token that follows a complete value.
func (e *evaluator) unexpected() error {
	switch next := e.peek(0); {
	case next.text == ",":
		return errComma
	case next.kind == end, next.text == ")":
		return problem("The parentheses do not match.", "Give each ( its ).")
	default:
		return problem(fmt.Sprintf("An operator is missing before %.30q.", next.text),
			"Write * to multiply, and numbers with no spaces or units.")
	}
}

func (e *evaluator) sum() (number, error) {
	left, err := e.product()
	for err == nil {
		operator := e.take("+", "-")
		if operator == "" {
			break
		}
		var right number
		if right, err = e.product(); err != nil {
			break
		}
		if operator == "-" {
			right = right.negated()
		}
		if right.percent && !left.percent {
			e.note("A percentage after + or - was taken of the amount before it.")
			right = multiply(left, right)
		}
		left, err = add(left, right).bounded()
		left.percent = right.percent
	}
	return left, err
}

func (e *evaluator) product() (number, error) {
	left, err := e.signed()
	for err == nil {
		operator := e.take("*", "x", "/", "//", "%", "mod", "of", "off")
		if operator == "" {
			break
		}
		var right number
		if right, err = e.signed(); err != nil {
			break
		}
		if left, err = e.combine(left, operator, right); err == nil {
			left, err = left.bounded()
		}
	}
	return left, err
}

func (e *evaluator) combine(left number, operator string, right number) (number, error) {
	switch operator {
	case "/":
		return divide(left, right)
	case "//":
		return floorDivide(left, right)
	case "%", "mod":
		if left.Sign() < 0 || right.Sign() < 0 {
			e.note("A remainder has the sign of the divisor.")
		}
		return remainder(left, right)
	case "off":
		if !left.percent {
			return number{}, problem(`"off" needs a percentage before it.`, "Write 20% off 80, or subtract.")
		}
		left = add(whole(1), left.negated())
	}
	return multiply(left, right), nil
}

func (e *evaluator) signed() (number, error) {
	operator := e.take("+", "-")
	if operator == "" {
		return e.raised()
	}
	value, err := e.signed()
	if err == nil && operator == "-" {
		value = value.negated()
	}
	return value, err
}

func (e *evaluator) raised() (number, error) {
	base, err := e.suffixed()
	if err != nil || e.take("^") == "" {
		return base, err
	}
	exponent, err := e.signed()
	if err != nil {
		return number{}, err
	}
	return power(base, exponent)
}

// suffixed takes one suffix at most, so that 5!! is not misread as (5!)!.
func (e *evaluator) suffixed() (number, error) {
	value, err := e.operand()
	switch {
	case err != nil:
	case e.take("!") != "":
		return factorial(value)
	case e.take("deg", "degrees") != "":
		value = multiply(value, degree())
	case e.peek(0).text == "%" && !e.isRemainder():
		e.at++
		if e.peek(0).text == "-" && !e.peek(1).spaced {
			e.note("The % before - was read as percent; for a remainder, write mod.")
		}
		value = multiply(value, number{Rat: big.NewRat(1, 100)})
		value.percent = true
	}
	return value, err
}

// isRemainder tells 10 % 3 and 10 % -3 from 10% of 3 and 10% - 3.
func (e *evaluator) isRemainder() bool {
	switch next := e.peek(1); next.text {
	case "of", "off", "mod", "x":
		return false
	case "-":
		return e.peek(0).spaced && !e.peek(2).spaced
	default:
		return next.kind == numeral || next.kind == word || next.text == "("
	}
}

func (e *evaluator) operand() (number, error) {
	next := e.peek(0)
	e.at++
	switch {
	case next.kind == numeral:
		return parseNumeral(next.text)
	case next.text == "pi":
		return constant(piDigits), nil
	case next.text == "tau":
		return constant(tauDigits), nil
	case next.text == "e":
		return constant(eDigits), nil
	case next.kind == word:
		return e.call(next.text)
	case next.text == "(":
		value, err := e.sum()
		if err == nil && e.take(")") == "" {
			err = e.unexpected()
		}
		return value, err
	case next.kind == end:
		return number{}, problem("The expression ends where a number should be.", "Complete it.")
	}
	return number{}, problem(fmt.Sprintf("A number is missing before %q.", next.text), "Add it.")
}

func (e *evaluator) call(name string) (number, error) {
	f, ok := functions()[name]
	if !ok {
		return number{}, problem(fmt.Sprintf("%.30q is not known.", name), "Use pi, tau, e or one of "+functionNames()+".")
	}
	usage := "Write " + name + f.usage + "."
	if e.take("(") == "" {
		return number{}, problem(name+" needs parentheses.", usage)
	}
	arguments, err := e.arguments()
	if err != nil {
		return number{}, err
	}
	if len(arguments) < f.fewest {
		return number{}, problem(name+" needs another argument.", usage)
	}
	if len(arguments) > f.most {
		return number{}, problem(name+" has too many arguments.", usage+" "+commaFix)
	}
	return f.apply(arguments)
}

// arguments reads max(1,500) as two numbers, but refuses max(1,000) and max(1,500, 20),
// whose commas cannot all be meant alike.
func (e *evaluator) arguments() ([]number, error) {
	var all []number
	var spaced, inNumber bool
	for {
		value, err := e.sum()
		if err != nil {
			return nil, err
		}
		all = append(all, value)
		if e.take(")") != "" {
			return all, nil
		}
		if e.take(",") == "" {
			return nil, e.unexpected()
		}
		next := e.peek(0)
		joined := e.peek(-2).kind == numeral && next.kind == numeral && !next.spaced
		digits, _, _ := strings.Cut(next.text, ".")
		spaced, inNumber = spaced || next.spaced, inNumber || joined
		if spaced && inNumber || joined && len(digits) > 1 && digits[0] == '0' {
			return nil, problem("A comma between digits is ambiguous here.", commaFix+" Put a space after each comma between arguments.")
		}
	}
}
