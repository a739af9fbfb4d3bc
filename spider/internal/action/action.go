// Package action recognises links that do something when they are fetched, such
// as signing out or deleting. It goes by whole words in the places where sites
// put commands, so that a page about deleting is not taken for one that deletes.
package action

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/spider/internal/weburl"
)

// These match a name in lower case, without its hyphens and underscores.
const (
	signOut = `(?:do|user|account|member|session|customer|wp|ajax|sso|force|secure)?(?:log|sign)(?:me)?(?:out|off)(?:all|user|now|everywhere)?|` +
		`(?:end|kill|close|clear)sessions?|abmelden|ausloggen|deconnexion|déconnexion|cerrarsesi[oó]n|uitloggen|wyloguj`
	// harmful verbs are commands even when they stand alone.
	harmful = `delete|del|remove|destroy|erase|purge|unsubscribe|unfollow|unlike|unfriend|unfavou?rite|deactivate|revoke|cancel|disconnect|terminate`
	// mild verbs also name pages, so they count only with something to act on.
	mild    = `like|dislike|vote|upvote|downvote|rate|follow|subscribe|fav|favou?rite|bookmark|flag|block|ban|hide|trash|toggle|approve|reject|accept|buy|purchase|reset|clear`
	objects = `(?:all|my)?(?:all|account|profile|user|member|video|clip|file|item|post|comment|message|playlist|history|cart|session|subscription|` +
		`membership|order|fav|favou?rite|bookmark|like|friend|password|watchlist|watchlater|wishlist|list|queue|basket|channel)s?`
	phrases = `(?:` + harmful + `|` + mild + `|close|empty)` + objects + `|` + objects + `(?:delete|del|remove)|` +
		`(?:addto|saveto|removefrom)` + objects + `|add(?:fav|favou?rite|friend|bookmark)s?|mark(?:all)?(?:as)?(?:un)?(?:read|watched|seen)`
)

var (
	signOutName = regexp.MustCompile(`^(?:` + signOut + `)$`)
	command     = regexp.MustCompile(`^(?:` + signOut + `|` + harmful + `|` + phrases + `)$`)
	mildCommand = regexp.MustCompile(`^(?:` + mild + `)$`)
	// collection matches the folders in which the next segment is a name.
	collection = regexp.MustCompile(`^(?:watch|v|w|videos?|clips?|tags?|categor(?:y|ies)|topics?|search|wiki|docs?|help|blog)$`)
	// commandParameter matches the parameters whose value says what to do.
	commandParameter = regexp.MustCompile(`^(?:a|ac|act|action|cmd|command|do|func|function|method|mod|mode|op|operation|page|r|route|task|title|view)$`)
	// formToken matches the parameters that protect a command from forgery.
	formToken = regexp.MustCompile(`^(?:wpnonce|sesskey|authenticitytoken|[cx]srf\w*|formhash|logouthash|logoutkey)$`)

	pageExtension = regexp.MustCompile(`\.(?:php\d?|aspx?|ashx|jsp|do|action|cgi|pl|cfm|html?|json)$`)
	staticFile    = regexp.MustCompile(`\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|js|woff2?)$`)
	separators    = strings.NewReplacer("-", "", "_", "", " ", "")

	// label matches the whole text of a link.
	label = regexp.MustCompile(`^(?:(?:log|sign) ?(?:me )?(?:out|off)(?: \(.*| \[.*| of (?:all|this|my|your) .*| everywhere)?|end session|` +
		`(?:delete|remove|unsubscribe|unfollow|deactivate)(?: (?:my|this|all))?(?: ` + objects + `)?|(?:cancel|close|clear)(?: my)? ` + objects + `|` +
		`abmelden|ausloggen|(?:se )?déconne(?:xion|cter)|cerrar sesión|salir|sair|terminar sessão|esci|disconnetti|uitloggen|afmelden|logga ut|wyloguj(?: się)?|` +
		`çıkış(?: yap)?|выйти|выход|退出(?:登[录錄陆])?|登出|注销|ログアウト|サインアウト|로그아웃|đăng xuất)$`)
)

// InURL reports whether an absolute URL spells out a command.
func InURL(abs string) bool {
	path, query, _ := strings.Cut(strings.ToLower(weburl.Target(abs)), "?")
	if staticFile.MatchString(path) {
		return false
	}
	return inPath(path, query != "") || inQuery(query)
}

func inPath(path string, hasQuery bool) bool {
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == ';' })
	hasNumber := slices.ContainsFunc(segments, func(s string) bool { return strings.ContainsAny(s, "0123456789") })
	for i, segment := range segments {
		word := name(pageExtension.ReplaceAllString(segment, ""))
		last := i == len(segments)-1
		switch {
		case i > 0 && collection.MatchString(segments[i-1]) && (last && !hasQuery || !strings.HasPrefix(segments[i-1], "video")):
		case command.MatchString(word):
			return true
		case mildCommand.MatchString(word) && (hasNumber || hasQuery || last && i > 1):
			return true
		}
	}
	return false
}

func inQuery(query string) bool {
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		key, value, _ := strings.Cut(pair, "=")
		key = name(key)
		if formToken.MatchString(key) || command.MatchString(key) {
			return true
		}
		if !commandParameter.MatchString(key) {
			continue
		}
		// A route such as "account/logout" or "Special:UserLogout" ends in its command.
		value = name(value)
		value = value[strings.LastIndexAny(value, "/.:")+1:]
		if signOutName.MatchString(value) || key != "title" && (command.MatchString(value) || mildCommand.MatchString(value)) {
			return true
		}
	}
	return false
}

func name(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		text = plain
	}
	return separators.Replace(text)
}

// InLabel reports whether the text of a link is a command.
func InLabel(text string) bool {
	return label.MatchString(strings.Trim(strings.Join(strings.Fields(strings.ToLower(text)), " "), " .!»›→[]"))
}

// InAttribute reports whether an attribute marks its link as a command: one that
// a script is meant to send by another method, or only after asking.
func InAttribute(key, value string) bool {
	switch key {
	case "data-method", "data-turbo-method":
		return !strings.EqualFold(value, "get")
	case "data-confirm", "data-turbo-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete":
		return true
	case "onclick":
		return strings.Contains(value, "confirm(")
	case "title", "aria-label":
		return InLabel(value)
	case "id", "class":
		return slices.ContainsFunc(strings.Fields(strings.ToLower(value)), func(word string) bool { return signOutName.MatchString(name(word)) })
	}
	return false
}
