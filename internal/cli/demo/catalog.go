package demo

import "time"

// video is one entry of the site. Exactly one of scene, copyOf and dead is set.
type video struct {
	ID, Title, Author, Description string
	Tags                           []string
	Published                      time.Time

	scene  scene
	stream bool // served as HLS

	copyOf    string // the id of the video that this one repeats
	reencoded bool   // the copy is smaller and starts later

	dead bool
}

// catalog lists the site, newest first. Its first Budget entries hold fewer
// than Target different videos, so that the demo needs a second round.
func catalog() []video {
	videos := []video{
		{ID: "sunrise", Title: "Sunrise over the hills", Author: "Far Places", Tags: []string{"landscape", "morning"},
			Description: "The first light, from the window of the early train.", scene: sunrise()},
		{ID: "reef", Title: "Rush hour on the reef", Author: "Tide Channel", Tags: []string{"sea", "animals"},
			Description: "Everyone is going the same way.", scene: reef()},
		{ID: "city", Title: "Night ride through the city", Author: "After Dark", Tags: []string{"city", "night"},
			Description: "Half the town is still awake.", scene: city()},
		{ID: "best-sunrise", Title: "Best sunrise ever!", Author: "Daily Reposts", Tags: []string{"morning"},
			Description: "The same file under another name.", copyOf: "sunrise"},
		{ID: "balloons", Title: "Balloon festival", Author: "Slow Travel", Tags: []string{"sky", "festival"},
			Description: "Lift-off in a light breeze.", scene: balloons()},
		{ID: "lost-tape", Title: "The lost tape", Author: "After Dark", Tags: []string{"mystery"},
			Description: "Its page is still here, but its file is gone.", dead: true},
		{ID: "planet", Title: "Flyby of a ringed planet", Author: "Paper Studio", Tags: []string{"space", "night"},
			Description: "Served as a stream of short segments.", scene: planet(), stream: true},
		{ID: "funny-fish", Title: "Funny fish", Author: "Daily Reposts", Tags: []string{"animals"},
			Description: "The same file under another name.", copyOf: "reef"},
		{ID: "city-mobile", Title: "City lights (mobile version)", Author: "Daily Reposts", Tags: []string{"city"},
			Description: "Scaled down, trimmed and encoded again.", copyOf: "city", reencoded: true},
		{ID: "sailing", Title: "A good day for sailing", Author: "Tide Channel", Tags: []string{"sea", "summer"},
			Description: "A steady wind and nowhere to be.", scene: sailing()},
		{ID: "aurora", Title: "Northern lights", Author: "Far Places", Tags: []string{"sky", "night", "winter"},
			Description: "Worth the cold feet.", scene: aurora()},
		{ID: "meadow", Title: "A walk in the meadow", Author: "Paper Studio", Tags: []string{"flowers", "summer"},
			Description: "Seen from the height of a bee.", scene: meadow()},
		{ID: "lanterns", Title: "Lantern night", Author: "After Dark", Tags: []string{"festival", "night"},
			Description: "One wish each.", scene: lanterns()},
		{ID: "snowfall", Title: "First snow", Author: "Far Places", Tags: []string{"landscape", "winter"},
			Description: "The road to the cabin.", scene: snowfall()},
		{ID: "desert", Title: "Across the dunes", Author: "Slow Travel", Tags: []string{"landscape", "travel"},
			Description: "Older than they look.", scene: desert()},
		{ID: "confetti", Title: "Confetti", Author: "Paper Studio", Tags: []string{"festival"},
			Description: "Someone else will sweep up.", scene: confetti()},
	}
	newest := time.Date(2026, time.June, 21, 0, 0, 0, 0, time.UTC)
	for i := range videos {
		videos[i].Published = newest.AddDate(0, 0, -9*i)
	}
	return videos
}

// folder names the folder that holds the video's files.
func (v video) folder() string {
	if v.copyOf != "" && !v.reencoded {
		return v.copyOf
	}
	return v.ID
}

func (v video) PagePath() string { return "/watch/" + v.ID }

func (v video) CoverPath() string { return "/covers/" + v.ID }

func (v video) MediaPath() string {
	if v.stream {
		return "/media/" + v.ID + "/" + playlistFile
	}
	return "/media/" + v.ID + "/" + clipFile
}

func (v video) Seconds() int {
	if v.reencoded {
		return clipSeconds - trimmedSeconds
	}
	return clipSeconds
}
