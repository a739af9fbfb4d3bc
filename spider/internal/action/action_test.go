package action_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider/internal/action"
)

const site = "https://site.test"

func TestURLs(t *testing.T) {
	t.Parallel()
	for _, path := range strings.Fields(`/logout /Account/LogOff /users/sign_out /auth/sign-out?next=/ /logout.php /logout;jsessionid=1 /abmelden
		/wp-login.php?action=logout /ucp.php?mode=logout /?logout /index.php?route=account%2Flogout /w/index.php?title=Special:UserLogout
		/videos/12/delete /videos/delete/12 /videos/delete?id=1 /delete-account /delete_video.php?id=1 /watch?v=1&delete=1 /watch/kite/like /like/12
		/vote?id=1 /cart?add-to-cart=7 /inbox/mark-all-read /unsubscribe /subscription/cancel /x?_wpnonce=1 /x?csrf_token=1 /history/clear-all`) {
		assert.True(t, action.InURL(site+path), path)
	}
	for _, path := range strings.Fields(`/ /watch/how-to-log-out /watch/logout /tag/delete /videos/like /deleted-scenes /blogout /favorites /subscribe
		/search?q=logout /?title=delete /watch?v=1&mode=theatre /icons/delete/16.png /files/remove.mp4 /login /follow-the-river /videos?page=2`) {
		assert.False(t, action.InURL(site+path), path)
	}
}

const menu = `<a href=/1><i></i> Sign
	out </a><a href=/2>退出登录</a><a href=/3 data-method=DELETE>x</a><a href=/4 onclick="return confirm('Sure?')">x</a>
	<a href=/5 title="Log out"></a><a href=/6 class="nav log-out"></a><a href=/7><img alt=Logout></a>
	<a href=/no>How to sign out</a><a href=/no data-method=get>Next</a> Delete <a>Delete</a>`

func TestMarkup(t *testing.T) {
	t.Parallel()
	assert.Equal(t, []string{"/1", "/2", "/3", "/4", "/5", "/6", "/7"}, action.InHTML([]byte(menu)))
}

func TestOnlyTheCommandsAmongManyLinksAreFound(t *testing.T) {
	t.Parallel()
	for seed := range uint64(50) {
		rnd := rand.New(rand.NewPCG(seed, 0))
		var doc string
		var want []string
		for i := range rnd.IntN(20) {
			text := "A kite"
			if rnd.IntN(2) == 0 {
				text, want = "<b>LOG</b> OUT", append(want, fmt.Sprint("/", i))
			}
			doc += fmt.Sprintf(`<a href="/%d">%s%s`, i, text, []string{"</a>", "", "</a> more"}[rnd.IntN(3)])
		}
		assert.Equal(t, want, action.InHTML([]byte(doc)), "seed %d", seed)
	}
}

func FuzzInHTML(f *testing.F) {
	f.Add(menu)
	f.Fuzz(func(t *testing.T, doc string) {
		refs := action.InHTML([]byte(`<a href=/first>Log out</a>` + doc))
		require.NotEmpty(t, refs)
		assert.Equal(t, "/first", refs[0])
		for _, ref := range refs {
			assert.NotEmpty(t, ref)
			action.InURL(site + "/" + ref)
		}
	})
}
