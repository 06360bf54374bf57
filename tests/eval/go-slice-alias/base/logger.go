// Package sample is a small structured logger.
package sample

import "strings"

type Logger struct{ fields []string }

func (l Logger) Format(message string) string {
	return strings.TrimSpace(message + " " + strings.Join(l.fields, " "))
}
