// Package sample reads listener settings.
package sample

import "strconv"

func ParsePort(text string) (int, error) {
	return strconv.Atoi(text)
}
