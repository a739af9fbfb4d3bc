package spider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// DefaultUserAgent says what the crawler is.
const DefaultUserAgent = httpx.DefaultUserAgent

// robotsName is the name that the crawler answers to in robots rules, whatever
// its User-Agent. Borrowing a search engine's string gains none of its rights.
const robotsName = "reelin"

const (
	chrome  = " AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0"
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)"
	mac     = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)"
	android = "Mozilla/5.0 (Linux; Android 10; K)" + chrome + " Mobile Safari/537.36"
)

// presets lists each User-Agent with the names that select it.
var presets = [...]struct{ names, agent string }{
	{"default", DefaultUserAgent},
	{"desktop chrome", windows + chrome + " Safari/537.36"},
	{"desktop chrome", mac + chrome + " Safari/537.36"},
	{"desktop edge", windows + chrome + " Safari/537.36 Edg/140.0.0.0"},
	{"desktop firefox", "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:143.0) Gecko/20100101 Firefox/143.0"},
	{"desktop safari", mac + " AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Safari/605.1.15"},
	{"mobile ios", iPhone + " Version/18.6 Mobile/15E148 Safari/604.1"},
	{"mobile android", android},
	{"wechat", iPhone + " Mobile/15E148 MicroMessenger/8.0.50 NetType/WIFI Language/zh_CN"},
	{"wechat", android + " MicroMessenger/8.0.50 NetType/WIFI Language/zh_CN"},
	{"qq", iPhone + " Mobile/15E148 QQ/9.0.90 NetType/WIFI"},
	{"qq", android + " MQQBrowser/15.0 QQ/9.0.90 NetType/WIFI"},
	{"search google", "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"},
	{"search bing", "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"},
	{"search baidu", "Mozilla/5.0 (compatible; Baiduspider/2.0; +http://www.baidu.com/search/spider.html)"},
	{"search yandex", "Mozilla/5.0 (compatible; YandexBot/3.0; +http://yandex.com/bots)"},
	{"search duckduckgo", "Mozilla/5.0 (compatible; DuckDuckBot/1.1; +http://duckduckgo.com/duckduckbot.html)"},
}

// UserAgents returns a preset for [Config.UserAgents]: default; the pools
// desktop, mobile and search; or chrome, edge, firefox, safari, ios, android,
// wechat, qq, google, bing, baidu, yandex or duckduckgo.
func UserAgents(preset string) ([]string, error) {
	var agents, all []string
	for _, p := range presets {
		names := strings.Fields(p.names)
		if all = append(all, names...); slices.Contains(names, strings.ToLower(preset)) {
			agents = append(agents, p.agent)
		}
	}
	if agents == nil {
		slices.Sort(all)
		return nil, fmt.Errorf("unknown User-Agent preset %q: use one of %s", preset, strings.Join(slices.Compact(all), ", "))
	}
	return agents, nil
}
