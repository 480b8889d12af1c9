package files

import (
	"io/fs"
	"os"
)

// keepOwner does nothing: a new file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) {}
