// Signs in, and shows the page that the URL's fragment names.

import { forgetKey, get, hasKey, keepKey, Problem } from "./api.js";
import { dataPage } from "./data.js";
import { fill, h } from "./dom.js";
import { modelsPage } from "./models.js";
import { overviewPage } from "./overview.js";
import { referencePage } from "./reference.js";
import { tryPage } from "./try.js";
import { errorBox, field, prose } from "./widgets.js";

/** @type {Record<string, import("./types.js").Page>} */
const PAGES = {
  overview: overviewPage,
  data: dataPage,
  models: modelsPage,
  try: tryPage,
  api: referencePage,
};

const [main, nav, signOut] = ["main", "nav", "#sign-out"].map((selector) =>
  /** @type {HTMLElement} */ (document.querySelector(selector)));
let visit = new AbortController();

/** Asks something that only the admin key may, and forgets a key that is refused. */
async function checkKey() {
  try {
    await get("/admin/jobs");
  } catch (error) {
    if (!(error instanceof Problem) || ![401, 403].includes(error.status)) throw error;
    forgetKey();
    throw new Error("That is not this server's admin key.");
  }
}

function signInForm() {
  const errors = errorBox();
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    keepKey(key.value.trim());
    errors.attempt(() => checkKey().then(show));
  };
  return h("form", { class: "card sign-in", submit },
    h("h1", {}, "Sign in"),
    field("Admin key", key,
      prose("`KGREC_ADMIN_KEY`, from the environment or the `.keys` file of the database.")),
    errors.element,
    h("button", "primary", "Sign in"));
}

function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const named = location.hash.slice("#/".length);
  const current = Object.keys(PAGES).includes(named) ? named : "overview";
  const page = PAGES[current];

  document.title = `${page.title} · kgrec`;
  signOut.hidden = !hasKey();
  fill(nav, Object.entries(PAGES).map(([name, { title }]) =>
    h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, title)));
  if (!hasKey() && !page.public) {
    fill(main, signInForm()).querySelector("input")?.focus();
    return;
  }

  const errors = errorBox();
  fill(main, h("header", {}, h("h1", {}, page.title), h("p", "hint", page.lead)), errors.element);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  errors.attempt(async () => {
    const content = await page.draw(signal);
    if (!signal.aborted) main.append(h("div", `page ${current}`, content));
  });
}

/** A link may bring the key as `#key=...`, which browsers do not send. It is taken out at once. */
async function arrive() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    keepKey(key);
    history.replaceState(null, "", "#/overview");
  }
  // A refused key leads to the form, and any other failure shows on the page itself.
  if (hasKey()) await checkKey().catch(() => undefined);
  show();
}

signOut.onclick = () => {
  forgetKey();
  show();
};
addEventListener("hashchange", arrive);
arrive();
