// Package fetch downloads files and folders into a cache that parallel builds share.
package fetch

import "github.com/hashicorp/go-getter/v2"

// Cache is a folder of downloads.
type Cache struct {
	// Dir is the cache's folder. It is made when it is first needed.
	Dir string
	// Progress is told about each large download. It may be nil.
	Progress getter.ProgressTracker
}
