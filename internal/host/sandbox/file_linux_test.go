package sandbox

import "testing"

func TestALinkSwappedInAfterTheCheckIsNotMounted(t *testing.T) {
	dir := tree(t, map[string]string{"private/notes": "", "checked": "-> private"})
	if file, err := openWithoutLinks(dir + "/checked/notes"); err == nil {
		file.Close()
		t.Error("the link was followed")
	}
}
