package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/spelling"
)

// assign stores one written value, or several in a slice.
func (d *decoder) assign(key string, texts []string, target reflect.Value, tag reflect.StructTag) {
	if target.Type() == reflect.TypeFor[Secret]() {
		target.SetString(d.secret(key, texts[0]).Reveal())
		return
	}
	for _, text := range texts {
		text, _, ok := d.expand(key, text)
		if name, unset := d.unset[key]; !ok && unset {
			// Unlike a missing secret, a missing path or limit has no safe meaning.
			d.fail(key, fmt.Sprintf("%s is not set; set it in the environment or in %s", name, d.env.path))
			delete(d.unset, key)
		}
		if !ok {
			continue
		}
		store := d.scalar
		if target.Kind() == reflect.Slice {
			store = d.extend
		}
		if err := store(strings.TrimSpace(text), target, tag); err != nil {
			d.fail(key, err.Error())
		}
	}
}

// extend appends to a list. Text with commas is several values, as in "1, 2".
func (d *decoder) extend(text string, list reflect.Value, tag reflect.StructTag) error {
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		element := reflect.New(list.Type().Elem()).Elem()
		if err := d.scalar(part, element, tag); err != nil {
			return err
		}
		list.Set(reflect.Append(list, element))
	}
	return nil
}

func (d *decoder) scalar(text string, target reflect.Value, tag reflect.StructTag) (err error) {
	switch {
	case target.Type() == reflect.TypeFor[time.Duration]():
		var duration time.Duration
		duration, err = bounded(text, tag, parseDuration)
		target.SetInt(int64(duration))
	case target.CanInt():
		var number int64
		number, err = bounded(text, tag, parseWhole)
		target.SetInt(number)
	case target.CanFloat():
		var number float64
		number, err = bounded(text, tag, parseNumber)
		target.SetFloat(number)
	case target.Kind() == reflect.Bool:
		var on bool
		on, err = parseSwitch(text)
		target.SetBool(on)
	default:
		text, err = d.word(cmp.Or(text, tag.Get("default")), tag)
		target.SetString(text)
	}
	return err
}

func (d *decoder) word(text string, tag reflect.StructTag) (string, error) {
	if text == "" {
		return "", nil
	}
	choices := strings.Fields(tag.Get("oneof"))
	if len(choices) == 0 {
		return d.format(tag.Get("as"), text)
	}
	if lower := strings.ToLower(text); slices.Contains(choices, lower) {
		return lower, nil
	}
	if best, similar := spelling.Nearest(text, choices); similar {
		return "", fmt.Errorf("%s is not a valid value; did you mean %q?", quote(text), best)
	}
	return "", fmt.Errorf("%s is not a valid value; use one of %s", quote(text), strings.Join(choices, ", "))
}

func bounded[T cmp.Ordered](text string, tag reflect.StructTag, parse func(string) (T, error)) (T, error) {
	value, err := parse(text)
	if err != nil {
		return value, err
	}
	if least, err := parse(tag.Get("min")); err == nil && value < least {
		return value, fmt.Errorf("%s is too small; the least is %s", text, tag.Get("min"))
	}
	if most, err := parse(tag.Get("max")); err == nil && value > most {
		return value, fmt.Errorf("%s is too large; the most is %s", text, tag.Get("max"))
	}
	return value, nil
}

func parseDuration(text string) (time.Duration, error) {
	compact := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if number, inDays := strings.CutSuffix(compact, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	}
	duration, err := time.ParseDuration(compact)
	if err != nil {
		return 0, fmt.Errorf(`%s is not a length of time; give a unit, as in "45s", "10m", "2h" or "1d"`, quote(text))
	}
	return duration, nil
}

func parseWhole(text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is not a whole number", quote(text))
	}
	return number, nil
}

func parseNumber(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%s is not a number; write it as in 2.5", quote(text))
	}
	return number, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New(quote(text) + " is neither true nor false")
}

// quote shows a wrong value, unless it is long enough to be a secret in the wrong place.
func quote(text string) string {
	if len(text) > 24 {
		return "this"
	}
	return strconv.Quote(text)
}
