package library

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Space lists the videos that have a copy among the user's own files, the most
// wasteful first. A limit above zero cuts the list, but not the totals.
// It reads no file: [Library.FreeSpace] does that before it moves one.
func (l *Library) Space(ctx context.Context, limit int) (model.Space, error) {
	videos, err := l.videosWithOwnCopies(ctx)
	if err != nil {
		return model.Space{}, err
	}
	space := model.Space{Videos: []model.SpaceVideo{}}
	for _, h := range videos {
		video, hasCopies := l.lookAt(h).describe()
		if !hasCopies {
			continue
		}
		space.Videos = append(space.Videos, video)
		space.WastedBytes += video.WastedBytes
		for _, f := range video.Files {
			if f.Role == model.FileRoleSpare {
				space.SpareFiles++
			}
		}
	}
	slices.SortFunc(space.Videos, func(a, b model.SpaceVideo) int {
		return cmp.Or(cmp.Compare(b.WastedBytes, a.WastedBytes), cmp.Compare(a.Title, b.Title), cmp.Compare(a.VideoID, b.VideoID))
	})
	space.Count = len(space.Videos)
	if limit > 0 {
		space.Videos = space.Videos[:min(limit, space.Count)]
	}
	return space, nil
}

// videosWithOwnCopies is [reader.references] for many videos, in four queries.
func (l *Library) videosWithOwnCopies(ctx context.Context) (map[string]VideoFiles, error) {
	copies, err := l.q.ListCopiesOfVideosWithOwnCopies(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the copies among your files: %w", err)
	}
	refs, err := l.filesOfCopies(ctx, copies)
	if err != nil {
		return nil, err
	}
	copiesOf := map[string][]File{}
	for _, c := range copies {
		if ref, ok := refs[storage.Copy(c.ID).ID]; ok {
			copiesOf[c.VideoID] = append(copiesOf[c.VideoID], File{File: ref, Info: c.Info, copy: c})
		}
	}
	ids := slices.Collect(maps.Keys(copiesOf))
	rows, err := l.q.GetVideos(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the videos that have copies: %w", err)
	}
	mains, err := l.mainFiles(ctx, ids)
	if err != nil {
		return nil, err
	}
	videos := make(map[string]VideoFiles, len(rows))
	for _, row := range rows {
		main, found := mains[row.ID]
		videos[row.ID] = VideoFiles{Video: Entry{row}, Main: File{File: main, Info: row.Info, Missing: !found}, Copies: copiesOf[row.ID]}
	}
	return videos, nil
}

// mainFiles returns the main file of each video that has one, by the video's id.
func (r reader) mainFiles(ctx context.Context, videoIDs []string) (map[string]storage.File, error) {
	refs, err := r.shared.ListFiles(ctx, dbgen.OwnerKindVideo, videoIDs)
	if err != nil {
		return nil, fmt.Errorf("list the files of videos: %w", err)
	}
	mains := map[string]storage.File{}
	for _, ref := range refs {
		if ref.Role == storage.Media {
			mains[ref.OwnerID] = ref
		}
	}
	return mains, nil
}

// filesOnDisk is a video's files, with what this host's disks hold for them.
type filesOnDisk struct {
	VideoFiles
	// disk is by the id of a file's owner. A file in a remote store has no entry.
	disk map[string]storage.DiskFile
}

// lookAt marks the files as missing that are gone or have another size.
func (l *Library) lookAt(h VideoFiles) filesOnDisk {
	disk := map[string]storage.DiskFile{}
	look := func(f *File) {
		if path, local := l.vault.Path(f.File); local && !f.Missing {
			found, err := storage.Look(path)
			f.Missing = err != nil || found.SizeBytes != f.SizeBytes
			if !f.Missing {
				disk[f.OwnerID] = found
			}
		}
	}
	h.Copies = slices.Clone(h.Copies)
	look(&h.Main)
	for i := range h.Copies {
		look(&h.Copies[i])
	}
	return filesOnDisk{h, disk}
}

// describe returns false if none of the video's copies is still among the user's files.
func (h filesOnDisk) describe() (model.SpaceVideo, bool) {
	best := spaceFile(h.Main, model.FileRoleBest, h.whyBest())
	video := model.SpaceVideo{VideoID: h.Video.ID, Title: h.Video.Metadata.Title, Files: []model.SpaceFile{best}}
	hasCopies := false
	counted := map[storage.FileID]bool{}
	for _, f := range h.Copies {
		isOwn := f.Store == storage.InPlace
		if f.Missing || (!isOwn && !f.Version()) {
			continue
		}
		hasCopies = hasCopies || isOwn
		role, why := h.judge(f)
		video.Files = append(video.Files, spaceFile(f, role, why))
		if id := h.disk[f.OwnerID].ID; role == model.FileRoleSpare && !counted[id] {
			counted[id] = true
			video.WastedBytes += f.SizeBytes
		}
	}
	return video, hasCopies
}

func (h filesOnDisk) whyBest() string {
	others := slices.DeleteFunc(slices.Clone(h.Copies), func(f File) bool { return f.Missing || f.SHA256 == h.Main.SHA256 })
	switch {
	case h.Main.lost():
		return "It is missing or damaged."
	case h.Video.MainPicked:
		return "You picked it."
	case len(others) == 0:
		return "The others are the same. It came first, or has the sidecars."
	case slices.ContainsFunc(others, func(f File) bool { return !h.Ranked(f) }):
		return "It is the one that plays, though another may have something that it lacks."
	}
	return "It has all that the others have."
}

func spaceFile(f File, role model.FileRole, why string) model.SpaceFile {
	described := model.SpaceFile{
		Role: role, Reason: why, Store: f.Store,
		SizeBytes: f.SizeBytes, DurationSeconds: f.Info.Duration, Width: f.Info.Width, Height: f.Info.Height,
	}
	if f.Store == storage.InPlace {
		described.Path = f.Key
	}
	if !f.IsMain() {
		described.CopyID = &f.OwnerID
	}
	return described
}

// judge says whether a copy's file is spare, and why. It is the one place that
// decides whether a file of the user's may be moved.
func (h filesOnDisk) judge(f File) (model.FileRole, string) {
	switch {
	case f.Version():
		return model.FileRoleVersion, cmp.Or(f.copy.Note, "No other file has all that it has.")
	case h.Main.lost():
		return model.FileRoleStays, "The best file is missing or damaged, so this one may be needed."
	case !h.Ranked(f) && f.copy.ByPolicy:
		return model.FileRoleStays, "It was never compared. Import its folder again without --duplicates first."
	case !h.Ranked(f):
		return model.FileRoleStays, "No file that is there is known to have all that it has. Import its folder again to compare it."
	}
	if why := h.whyLinked(f); why != "" {
		return model.FileRoleStays, why
	}
	if f.SHA256 == h.CoverFor(f).SHA256 {
		return model.FileRoleSpare, "The file that stays is the same, byte for byte."
	}
	return model.FileRoleSpare, cmp.Or(f.copy.Note, "The file that stays has all of it.")
}

// whyLinked says why links make it harmful or useless to move a copy's file, or returns "".
func (h filesOnDisk) whyLinked(f File) string {
	own := h.disk[f.OwnerID]
	isSameFile := func(other File) bool {
		found, local := h.disk[other.OwnerID]
		return local && found.ID == own.ID
	}
	switch {
	case slices.ContainsFunc(h.Kept(), isSameFile):
		return "It and the file that stays are one file under two names, so it wastes no space."
	case own.IsSymlink:
		return "It is a symbolic link, which takes no space."
	case own.Names > 1:
		return "It has other hard links, so moving it would free no space."
	case slices.ContainsFunc(h.Copies, func(other File) bool { return isSameFile(other) && h.disk[other.OwnerID].IsSymlink }):
		return "A symbolic link leads to it, and would break."
	}
	return ""
}
