package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

func (a *app) filesCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "files TURN",
		Short:   "List the files of a turn's answer, or save them",
		Example: "  rouse files 12 --save .",
		Args:    arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			id, err := parseTurn(args[0])
			if err != nil {
				return err
			}
			turn, err := c.Turn(ctx, id)
			if err != nil {
				return err
			}
			lines := api.Each(turn.Files, fileText)
			if dir != "" {
				if lines, err = saveFiles(ctx, c, turn.Files, dir); err != nil {
					return err
				}
			}
			return a.show(append([]api.File{}, turn.Files...), cmp.Or(strings.Join(lines, "\n"), fmt.Sprintf("The answer of turn %d has no files.", id)))
		}),
	}
	cmd.Flags().StringVar(&dir, "save", "", "save them in this `FOLDER`, and print their paths; nothing there is overwritten")
	return cmd
}

func fileText(f api.File) string { return f.Name + " (" + words.Size(f.Size) + ")" }

// saveFiles returns the path at which it has saved each file.
func saveFiles(ctx context.Context, c *client.Client, files []api.File, dir string) (paths []string, _ error) {
	for _, f := range files {
		path, err := saveFile(ctx, c, f, dir)
		if err != nil {
			return nil, fmt.Errorf("%s was not saved: %w", f.Name, err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func saveFile(ctx context.Context, c *client.Client, f api.File, dir string) (string, error) {
	content, err := c.File(ctx, f.ID)
	if err != nil {
		return "", err
	}
	defer content.Close()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	to, err := createNumbered(filepath.Join(dir, inbox.FileName(f.Name)))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(to, content)
	if err = errors.Join(err, to.Close()); err != nil {
		return "", errors.Join(err, os.Remove(to.Name()))
	}
	return to.Name(), nil
}

// createNumbered makes a new file at path or, if that is taken, at the first of NAME-2.EXT, NAME-3.EXT and so on that is free.
func createNumbered(path string) (*os.File, error) {
	extension := filepath.Ext(path)
	for n, free := 2, path; ; n++ {
		f, err := os.OpenFile(free, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return f, err
		}
		free = fmt.Sprint(strings.TrimSuffix(path, extension), "-", n, extension)
	}
}

// sendFiles sends a message with the files at some paths. It checks all of them before it sends any.
func sendFiles(ctx context.Context, c *client.Client, agent string, m api.Send, paths []string) (api.Message, error) {
	if len(paths) > wake.MaxFiles {
		return api.Message{}, fmt.Errorf("--file: %w", inbox.ErrManyFiles)
	}
	var uploads []client.Upload
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return api.Message{}, fmt.Errorf("--file: %w", err)
		}
		defer f.Close()
		switch info, err := f.Stat(); {
		case err != nil:
			return api.Message{}, fmt.Errorf("--file: %w", err)
		case info.IsDir():
			return api.Message{}, fmt.Errorf("--file: %s is a folder; send an archive of it", path)
		case info.Size() > wake.MaxFileSize:
			return api.Message{}, fmt.Errorf("--file %s: %w", path, inbox.ErrLargeFile)
		}
		uploads = append(uploads, client.Upload{Name: inbox.FileName(path), Content: f})
	}
	return c.SendFiles(ctx, agent, m, uploads)
}
