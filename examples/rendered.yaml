# yaml-language-server: $schema=../docs/recipe.schema.json
#
# Loads a listing that JavaScript builds in Chromium, and lets reelin find the
# video on each linked page by itself. For the site, start `reelin demo --serve`,
# which prints its address, and then run:
#
#   reelin crawl examples/rendered.yaml --allow-private --config '{"url": "ADDRESS"}'

name: Little Pictures, by its app

config:
  url: http://127.0.0.1:8000

start: ${config.url}/app

videos: true

rules:
  - name: cards
    match: /app$
    render:
      wait_for: a.card
      # Press "Show more" until the button stays away.
      script: |
        const more = document.querySelector("#more");
        const cards = () => document.querySelectorAll("a.card").length;
        while (!more.hidden) {
          const before = cards();
          more.click();
          while (cards() === before) await new Promise((done) => setTimeout(done, 50));
        }
    each: a.card
    follow:
      url: "@href"
      source_id: "@data-id"
