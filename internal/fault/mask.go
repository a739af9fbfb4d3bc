package fault

import "github.com/reelin-dev/reelin/internal/secret"

// Masked returns err without secrets, in its text and in the sentence that its
// [Error] or [Wait] has for a person.
func Masked(err error, mask *secret.Mask) error {
	masked := mask.Error(err)
	if f, ok := As(err); ok {
		f.Message = mask.Message(f.Message)
	}
	if w, ok := AsWait(err); ok {
		w.Cause = mask.Message(w.Cause)
	}
	return masked
}
