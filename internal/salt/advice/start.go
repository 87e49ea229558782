package advice

import "strings"

// ForSaltThatDoesNotStart looks for a known cause in the last output of a Salt that gave no result.
// It returns the remedy after a line break, or "".
func ForSaltThatDoesNotStart(output string) string {
	// Even a onedir build looks for the system's library, and not for its own: see salt/utils/rsax931.py.
	if strings.Contains(output, "Cannot locate OpenSSL libcrypto") {
		return "\nSalt needs OpenSSL's libcrypto in the guest, and finds it with ldconfig; install the package libssl3, or openssl-libs on RPM systems, in an earlier provisioner."
	}
	return ""
}
