package wire

import (
	"errors"
	"strings"
)

// Answer is what a short script said.
type Answer struct {
	Facts map[string]string
	// Ended is whether the script got as far as its End message.
	Ended bool
	// Failure is the reason that it gave up, if it did.
	Failure error
	Other   Tail
}

// ReadAnswer reads a script's whole output.
func ReadAnswer(token, output string) Answer {
	answer := Answer{Facts: map[string]string{}}
	decoder := NewDecoder(token, func(kind, text string) {
		switch kind {
		case Fact:
			name, value, _ := strings.Cut(text, " ")
			answer.Facts[name] = value
		case Fail:
			answer.Failure = errors.New(text)
		case End:
			answer.Ended = true
		}
	}, answer.Other.Add)
	_, _ = decoder.Write([]byte(output))
	decoder.Flush()
	return answer
}
