// Package sample serves tenants' downloads.
package sample

import "path/filepath"

// Locate maps a requested name to a file in the tenant's folder.
func Locate(root, name string) (string, bool) {
	base := filepath.Base(name)
	return filepath.Join(root, base), base != ".."
}
