// Package sample is a small structured logger.
package sample

import "strings"

type Logger struct{ fields []string }

func (l Logger) Format(message string) string {
	return strings.TrimSpace(message + " " + strings.Join(l.fields, " "))
}

// With returns a logger that adds key=value to every message.
func (l Logger) With(key, value string) Logger {
	return Logger{fields: append(l.fields, key+"="+value)}
}
