package export

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// JSONLines writes one video a line, as the API shows it.
func JSONLines(w io.Writer, videos iter.Seq2[model.Video, error]) error {
	buffer := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	for v, err := range videos {
		if err != nil {
			return errors.Join(err, buffer.Flush())
		}
		if err := encoder.Encode(v); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

// CSV writes a header and one video a row. Text that a spreadsheet would run
// as a formula gets an apostrophe in front.
func CSV(w io.Writer, videos iter.Seq2[model.Video, error]) error {
	out := csv.NewWriter(w)
	defer out.Flush()
	write := func(v model.Video, side int) error {
		var row []string
		for _, column := range columns(v) {
			row = append(row, textfile.Inert(column[side]))
		}
		return out.Write(row)
	}
	const names, values = 0, 1
	if err := write(model.Video{}, names); err != nil {
		return err
	}
	for v, err := range videos {
		if err == nil {
			err = write(v, values)
		}
		if err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// columns pairs each column's name with the video's value.
func columns(v model.Video) [][2]string {
	var published, mediaPath string
	if v.PublishedAt != nil {
		published = v.PublishedAt.Format(time.RFC3339)
	}
	if v.MediaPath != nil {
		mediaPath = *v.MediaPath
	}
	return [][2]string{
		{"id", v.ID},
		{"crawler_id", v.CrawlerID},
		{"source_id", v.SourceID},
		{"title", v.Title},
		{"author", v.Author},
		{"category", v.Category},
		{"tags", strings.Join(v.Tags, "|")},
		{"description", v.Description},
		{"quality", v.Quality},
		{"detail_url", v.DetailURL},
		{"published_at", published},
		{"created_at", v.CreatedAt.UTC().Format(time.RFC3339)},
		{"duration_seconds", strconv.FormatFloat(v.DurationSeconds, 'f', -1, 64)},
		{"width", strconv.Itoa(v.Width)},
		{"height", strconv.Itoa(v.Height)},
		{"size_bytes", strconv.FormatInt(v.SizeBytes, 10)},
		{"mime_type", v.MIMEType},
		{"sha256", v.SHA256},
		{"pinned", strconv.FormatBool(v.Pinned)},
		{"store", v.Store},
		{"media_path", mediaPath},
	}
}
