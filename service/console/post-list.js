// A user's posts, edits and deletions, newest first.

import { button, el, enable, enabled, keyed, say } from "./dom.js";
import * as format from "./format.js";
import { refreshAll } from "./live.js";
import { postText, tag } from "./post-text.js";

const PAGE_SIZE = 10;
const KINDS = { backfill: "History", edit: "Edit", deletion: "Deletion" };

export function postList(who, onChoose) {
  // `seen` is the newest `seq` that has been on the page; `end` is null on the newest page.
  let [seen, newAfter, end, loaded, released] = [0, Infinity, null, "", false];
  const list = el("ol", { class: "posts" });
  const title = el("h2", { tabindex: -1 }, "Posts");
  const waiting = button("", () => catchUp().then(() => title.focus()), {
    class: "pill",
    hidden: true,
  });
  const newer = button("Newer", () => enabled(newer) && turn(PAGE_SIZE));
  const older = button("Older", () => enabled(older) && turn(-PAGE_SIZE));
  const pager = el("div", { class: "pager", hidden: true }, newer, older);
  const show = keyed(
    list,
    (post) => `${post.seq} ${post.erased} ${post.received}`,
    (post) => item(post, onChoose),
  );

  function turn(by) {
    const next = Math.max(1, (end ?? seen) + by);
    end = next >= seen ? null : next;
    refreshAll();
  }

  function catchUp() {
    [released, end, newAfter] = [true, null, seen];
    return refreshAll();
  }

  async function update(userSeq, hold, signal) {
    const waits = (hold || end !== null) && seen > 0 && !released;
    const newest = waits ? Math.min(seen, userSeq) : userSeq;
    const last = Math.min(end ?? newest, newest);
    const start = Math.max(1, last - PAGE_SIZE + 1);
    // `userSeq` is part of it because an edit or a deletion erases an earlier text.
    const wanted = `${last} ${userSeq}`;
    if (loaded !== wanted) {
      const { posts } = await who.get(["posts"], { start, limit: last - start + 1 }, signal);
      show(
        posts
          .filter(({ seq }) => seq <= last)
          .map((post) => ({ ...post, isNew: post.seq > newAfter }))
          .reverse(),
      );
      enable(older, start > 1 && posts[0]?.seq === start);
    }
    [loaded, seen, released] = [wanted, newest, false];
    enable(newer, end !== null);
    pager.hidden = !enabled(newer) && !enabled(older);
    say(waiting, `Show ${format.counted(userSeq - seen, "new post")}`);
    waiting.hidden = userSeq === seen;
  }

  const node = el(
    "section",
    { class: "card stack tight history" },
    el("header", { class: "spread" }, title, waiting),
    list,
    pager,
  );
  return { node, update, catchUp, seen: () => seen };
}

function item({ seq, kind, date, received, title, text, erased, isNew }, onChoose) {
  const node = el(
    "li",
    {},
    el(
      "p",
      { class: "meta" },
      button(`Post ${format.whole(seq)}`, () => onChoose(seq), {
        class: "link",
        title: "Explain the decision at this post",
      }),
      ` · ${format.moment(date ?? received)} `,
      KINDS[kind] && tag(KINDS[kind]),
      " ",
      isNew && tag("New", "open"),
    ),
    title && el("p", { class: "text subject", dir: "auto" }, title),
    kind === "deletion"
      ? el("p", { class: "text gone" }, "A post was deleted.")
      : (text || !title) && postText(text, erased),
  );
  return { node };
}
