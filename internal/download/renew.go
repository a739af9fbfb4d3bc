package download

import "net/http"

// Refused reports whether a download failed with an answer that some sites give
// to a link that has expired, though nothing in it said so.
func Refused(err error) bool {
	return hasStatus(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
}

// Arrived returns about how many bytes are kept of the unfinished download with a key.
func (d *Downloader) Arrived(key string) int64 { return diskUsage(d.path(key)) }
