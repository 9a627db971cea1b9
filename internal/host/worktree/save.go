package worktree

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// finish saves a tree that nobody is in, and removes it if its run is over and has changed nothing.
func (f Folder) finish(ctx context.Context, r *record) error {
	if err := f.save(ctx, r, false); err != nil || r.Context != "" || r.changed() {
		return err
	}
	return f.remove(r)
}

// save puts a tree's commits on the owner's branch, and notes how the tree stands.
func (f Folder) save(ctx context.Context, r *record, inUse bool) error {
	unsaved, err := f.copyCommits(ctx, r)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		unsaved = append(unsaved, "what could not be put on the branch: "+err.Error())
		err = fmt.Errorf("the commits in %s could not be put on the branch %s: %w", r.Path, r.Branch, err)
	}
	r.Unsaved, r.Open = strings.Join(unsaved, "; "), inUse
	return errors.Join(err, r.write())
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// copyCommits also returns each kind of work that the branch does not hold.
func (f Folder) copyCommits(ctx context.Context, r *record) (unsaved []string, err error) {
	found, err := f.run(ctx, r, step{
		script: inspectScript, limit: maxSaveTime, guardsTree: true,
		env: []string{"BASE=" + r.Base, "SAVED=" + r.Saved}, input: "^" + strings.Join(r.Known, "\n^"),
	})
	if err != nil {
		return nil, err
	}
	tip := strings.Join(found["tip"], "")
	commits, err := strconv.Atoi(strings.Join(found["commits"], ""))
	if err != nil || !commitHash.MatchString(tip) {
		return nil, errors.New("git did not say where the branch is")
	}
	if tip != r.Saved && (commits > 0 || r.Saved != "") {
		if held, err := f.holdBack(ctx, r, tip); err != nil || held != nil {
			return append(held, found["unsaved"]...), err
		}
		if _, err := f.run(ctx, r, step{script: saveScript, limit: maxSaveTime, env: []string{"TIP=" + tip, "SAVED=" + r.Saved}, writesOwners: true}); err != nil {
			return found["unsaved"], err
		}
		r.Saved = tip
	}
	r.Commits = commits
	return found["unsaved"], nil
}

// holdBack says why the commits up to tip must stay off the owner's branch, if they must:
// a mere `git switch` to it would run what the run has written.
func (f Folder) holdBack(ctx context.Context, r *record, tip string) (unsaved []string, err error) {
	repo, err := f.Repository(r.Repository)
	if err != nil {
		return nil, err
	}
	obeyed := repo.Obeyed()
	if obeyed.None() {
		return nil, nil
	}
	changed, err := f.run(ctx, r, step{script: changesScript, limit: maxSaveTime, env: []string{"TIP=" + tip, "BASE=" + r.Base}, writesOwners: true})
	for _, path := range changed["path"] {
		if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' { // as git writes an unusual name
			path = plain
		}
		why := "which your git would run or obey"
		if !obeyed.Has(path) {
			if obeyed.SwitchHook == "" {
				continue
			}
			why = "which your hook " + obeyed.SwitchHook + " might run"
		}
		return []string{fmt.Sprintf("commits that change %.100q, %s (in your repository, read them with "+
			"`git log -p --cc HEAD..%[3]s`, and take them with `git branch -f %[4]s %[3]s`)", path, why, tip, r.Branch)}, nil
	}
	return nil, err
}
