package saltyaml

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxDigits is Python's limit on the length of an integer.
const maxDigits = 4300

// The forms of numbers in YAML 1.1, as far as Salt's loader accepts them.
var (
	intForm   = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[[:xdigit:]_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	floatForm = regexp.MustCompile(`^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

var (
	errNumber     = errors.New("this looks like a number but is not one that Salt can read; quote it if it is text")
	errLongNumber = errors.New("an integer has more than 4300 digits; quote it if it is text")
)

// plainScalar returns the value of a scalar that has neither quotes nor a tag.
func plainScalar(text string) (any, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, nil
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, nil
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, nil
	case "=", "<<":
		return nil, errors.New("a lone YAML indicator stands where a value belongs; quote it")
	}
	switch {
	case !strings.Contains("+-.0123456789", text[:1]):
		return text, nil
	case intForm.MatchString(text):
		return parseInt(text)
	case floatForm.MatchString(text):
		return parseFloat(text)
	}
	return text, nil
}

func parseInt(text string) (any, error) {
	if len(text) > maxDigits+1 {
		return nil, errLongNumber
	}
	// Salt reads 0755 as 755, but only where the zero comes first: -0755 is octal.
	if !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") {
		if text = strings.TrimLeft(text, "0"); text == "" {
			return int64(0), nil
		}
	}
	digits, negative := cutSign(strings.ReplaceAll(text, "_", ""))
	n := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		base := 0 // by prefix: 0b, 0x, or 0 for octal
		if part != digits {
			base = 10
		}
		place, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, errNumber
		}
		n.Mul(n, big.NewInt(60)).Add(n, place)
	}
	if negative {
		n.Neg(n)
	}
	return narrow(n)
}

func narrow(n *big.Int) (any, error) {
	if n.IsInt64() {
		return n.Int64(), nil
	}
	if len(strings.TrimPrefix(n.String(), "-")) > maxDigits {
		return nil, errLongNumber
	}
	return n, nil
}

func parseFloat(text string) (any, error) {
	digits, negative := cutSign(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	var f float64
	switch digits {
	case ".nan":
		return math.NaN(), nil
	case ".inf":
		f = math.Inf(1)
	default:
		weight := 1.0
		for _, part := range slices.Backward(strings.Split(digits, ":")) {
			place, err := strconv.ParseFloat(part, 64)
			if err != nil && !errors.Is(err, strconv.ErrRange) {
				return nil, errNumber
			}
			// The conversion keeps the compiler from using a fused multiply-add, which would round differently from Python.
			f += float64(place * weight)
			weight *= 60
		}
	}
	if negative {
		f = -f
	}
	return f, nil
}

func cutSign(text string) (digits string, negative bool) {
	if digits, negative = strings.CutPrefix(text, "-"); negative {
		return digits, true
	}
	return strings.TrimPrefix(text, "+"), false
}
