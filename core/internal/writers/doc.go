// Package writers tells whether any process has a file open for writing.
package writers
