package config

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
)

var errNegative = errors.New("is negative; write 0 or more")

// setScalar reads text as the target's type. Empty text is the zero value.
func (d *decoder) setScalar(t target, text string) error {
	value := t.value
	if value.Kind() == reflect.Pointer {
		value.Set(reflect.New(value.Type().Elem()))
		value = value.Elem()
	}
	var parsed any
	var err error
	switch text = strings.TrimSpace(text); {
	case text == "":
		value.SetZero()
		return nil
	case t.isPath:
		parsed, err = d.parsePath(text, t.from)
	case value.Kind() == reflect.String:
		value.SetString(text)
		return nil
	case value.Type() == reflect.TypeFor[time.Duration]():
		parsed, err = parseDuration(text)
	case value.Kind() == reflect.Bool:
		parsed, err = parseBool(text)
	case value.Kind() == reflect.Int, value.Kind() == reflect.Int64:
		parsed, err = parseInt(text)
	case value.Kind() == reflect.Float64:
		parsed, err = parseFloat(text)
	default:
		panic("config: cannot fill " + t.name + ", a " + value.Type().String())
	}
	if err == nil {
		value.Set(reflect.ValueOf(parsed).Convert(value.Type()))
	}
	return err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("is neither true nor false; write one of the two")
}

func parseInt(text string) (int, error) {
	number, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	switch {
	case number < 0:
		return 0, errNegative
	case errors.Is(err, strconv.ErrRange):
		return 0, errors.New("is too large; write a smaller number")
	case err != nil:
		return 0, errors.New("is not a whole number; write digits alone, such as 8000")
	}
	return number, nil
}

func parseFloat(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil, math.IsNaN(number), math.IsInf(number, 0):
		return 0, errors.New("is not a number; write one such as 30 or 0.5")
	case number < 0:
		return 0, errNegative
	}
	return number, nil
}

func parseDuration(text string) (time.Duration, error) {
	if strings.Trim(text, digits+".+-") == "" {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return 0, errors.New("is not a duration; write one such as 90s, 15m or 1h30m")
	case duration < 0:
		return 0, errNegative
	}
	return duration, nil
}

// parsePath leaves a URL alone, for the keys that take a file or a URL. A path that only
// the environment names starts at the working folder, as it does in the shell that set it.
func (d *decoder) parsePath(text string, from place) (string, error) {
	switch {
	case text == "~", strings.HasPrefix(text, "~/"):
		home := cmp.Or(d.variable("HOME"), d.variable("USERPROFILE"))
		if home == "" {
			return "", errors.New("starts with ~ but $HOME is not set; write the full path")
		}
		return filepath.Join(home, text[1:]), nil
	case filepath.IsAbs(text), strings.Contains(text, "://"), from.line == 0:
		return text, nil
	}
	return filepath.Join(d.dir, text), nil
}
