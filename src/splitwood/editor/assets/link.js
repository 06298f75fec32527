// Talking to the server. Every question names the revision that this tab shows, so a tab that is
// out of date is refused and cannot overwrite another's work.

const byId = (id) => document.getElementById(id);
const OUT_OF_DATE = 409;
const STOPPED = "The editor has stopped. Every applied edit is kept: start it again as before, and open the address that it prints.";

const link = { revision: 0, queue: Promise.resolve(), waiting: 0, onOutOfDate: null };

function tell(text, ...choices) {
  fill(byId("message"), text ? [element("p", "", text), ...choices, button("Close", () => tell(""))] : []);
}

/** The page's own path and secret are used, since a proxy may have given it any address. */
async function post(name, fields) {
  const address = `${location.origin}${location.pathname.replace(/\/?$/, "/")}api/${name}${location.search}`;
  const response = await fetch(address, { method: "POST", body: JSON.stringify(fields) }).catch(() => null);
  if (response?.ok) return response;
  const isGone = !response || [403, 502, 503].includes(response.status);
  throw Object.assign(new Error(isGone ? STOPPED : await response.text()), { status: response?.status, isGone });
}

/** One job at a time, in order, so that none is overtaken by this tab's own edits. */
function inTurn(job) {
  document.body.setAttribute("aria-busy", ++link.waiting > 0);
  link.queue = link.queue
    .then(job)
    .catch(async (error) => {
      if (error.status !== OUT_OF_DATE) throw error;
      await link.onOutOfDate();
      tell(`${error.message} This tab now shows it as it stands, and has changed nothing.`);
    })
    .catch((error) => tell(error.message))
    .finally(() => document.body.setAttribute("aria-busy", --link.waiting > 0));
}

const send = (name, fields) => post(name, { revision: link.revision, ...fields });
const ask = async (name, fields) => (await send(name, fields)).json();

/** Asks questions of which only the last matters, such as those of a drag. */
class Latest {
  ask(name, fields, onAnswer, onRefusal) {
    const own = (this.last = {});
    inTurn(async () => {
      if (this.last !== own) return;
      try {
        const answer = await ask(name, fields);
        if (this.last === own) onAnswer(answer);
      } catch (error) {
        if (!onRefusal || error.isGone || error.status === OUT_OF_DATE) throw error;
        if (this.last === own) onRefusal(error.message);
      }
    });
  }

  cancel() {
    this.last = null;
  }
}

function download(name, fields) {
  inTurn(async () => {
    const response = await send(name, fields);
    const href = URL.createObjectURL(await response.blob());
    const [, fileName] = response.headers.get("Content-Disposition").split('"');
    Object.assign(element("a"), { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
