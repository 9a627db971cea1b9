package acp

import (
	"bytes"
	"context"
	"image"
	_ "image/gif" // these three are what [isAcceptable] can check
	_ "image/jpeg"
	_ "image/png"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

const (
	imageBudget = 6 << 20 // a prompt, and an agent's replay of it, must fit in maxLine

	// Anthropic takes no more than these two.
	maxImage     = 5 << 20 * 3 / 4 // before base64
	maxImageSide = 8000
	maxPixels    = 13_000_000 // a phone's photo; it bounds the memory of the check
)

// images returns the blocks for a turn's images, if the agent takes any.
func (s *session) images(ctx context.Context, turn wake.Turn) (all []sdk.ContentBlock) {
	if !s.capabilities.PromptCapabilities.Image {
		return nil
	}
	for _, i := range runner.Images(ctx, turn, imageBudget) {
		if isAcceptable(i.Data) {
			all = append(all, sdk.ImageBlock(i.Base64(), i.MediaType))
		}
	}
	return all
}

// isAcceptable reports whether a provider will take an image. An agent may pass it on
// unchecked, and one that is refused would stay in its history and fail every later turn.
func isAcceptable(data []byte) bool {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || len(data) > maxImage || max(size.Width, size.Height) > maxImageSide || size.Width*size.Height > maxPixels {
		return false
	}
	_, _, err = image.Decode(bytes.NewReader(data))
	return err == nil
}

// FileDir implements [wake.FileRunner].
func (r *Runner) FileDir(c wake.Conversation) string { return r.ws.FileDir(c) }

var _ tools.FolderAttacher = (*Runner)(nil)

// Readable implements [tools.FolderAttacher].
func (r *Runner) Readable(c wake.Conversation, g wake.Grants) tools.Readable {
	switch {
	case r.opensNoFile(c, grant{g.Approve, g.Ask}):
		return tools.Readable{Folders: []string{r.ws.Received(c)}}
	case g.Approve:
		return tools.Readable{Anything: true}
	case c.Guest: // the program's own rules may deny it some of what is shared, and attach does not know them
		return tools.Readable{Folders: r.ws.GuestFolders(c)}
	}
	return tools.Readable{Folders: []string{r.ws.For(c).Workdir(), r.ws.Received(c)}} // it would have to ask before it read a mount
}

// opensNoFile reports whether a turn has no tool at all by which to read a file.
func (r *Runner) opensNoFile(c wake.Conversation, g grant) bool {
	return r.profile.readsByShell && !rights{grant: g, guest: c.Guest, sandboxed: r.ws.Sandboxed()}.codexHasShell()
}
