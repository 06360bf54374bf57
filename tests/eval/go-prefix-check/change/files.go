// Package sample serves tenants' downloads.
package sample

import (
	"path/filepath"
	"strings"
)

// Locate maps a requested name to a file in the tenant's folder.
func Locate(root, name string) (string, bool) {
	path := filepath.Join(root, name)
	return path, strings.HasPrefix(path, filepath.Clean(root))
}
