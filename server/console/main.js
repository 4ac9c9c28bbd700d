// Signs in, and shows the page that the URL's fragment names.

import { hasKey, session, signIn, signOut } from "./api.js";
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

const [main, nav, signOutButton] = ["main", "nav", "#sign-out"].map((selector) =>
  /** @type {HTMLElement} */ (document.querySelector(selector)));
let visit = new AbortController();

const signInErrors = errorBox();

function signInForm() {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    signInErrors.attempt(() => signIn(key.value.trim()).then(show));
  };
  return h("form", { class: "card sign-in", submit },
    h("h1", {}, "Sign in"),
    field("Admin key", key,
      prose("`KGREC_ADMIN_KEY`, from the server's environment or from `kgrec.db.keys`.")),
    signInErrors.element,
    h("button", "primary", "Sign in"));
}

function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const named = location.hash.slice("#/".length);
  const current = Object.keys(PAGES).includes(named) ? named : "overview";
  const page = PAGES[current];

  document.title = `${page.title} · kgrec`;
  signOutButton.hidden = !hasKey();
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
    history.replaceState(null, "", "#/overview");
    await signInErrors.attempt(() => signIn(key));
  }
  show();
}

signOutButton.onclick = signOut;
session.addEventListener("change", show);
addEventListener("hashchange", arrive);
arrive();
