// The browser's half of jobs.py. It stands in for a job's result, and has the page drawn again when that is ready.
(() => {
  const lens = window.syntaxlens;
  const POLL_MS = 150;
  const tell = (id, action) => lens.post("/_job", { id, action }).catch(() => null); // the page says if the app is gone

  lens.Job = ({ id, title }) => {
    const [job, setJob] = React.useState({ state: "running", progress: 0 });
    const [round, setRound] = React.useState(0);

    React.useEffect(() => {
      let timer;
      let isShown = true;
      async function poll() {
        const answer = await tell(id);
        if (!isShown) return;
        if (["done", "unknown"].includes(answer?.state)) await lens.redraw();
        else if (answer) setJob(answer);
        if (isShown && answer?.state !== "stopped") timer = setTimeout(poll, POLL_MS);
      }
      poll();
      return () => {
        isShown = false;
        clearTimeout(timer);
      };
    }, [id, round]);

    // Work that nobody waits for would only delay the next. A redraw removes this element too, but puts another there.
    React.useEffect(() => {
      const forget = () => document.getElementById(`job-${id}`) || tell(id, "forget");
      return () => void setTimeout(forget, POLL_MS);
    }, [id]);

    const again = () => tell(id, "forget").then(() => setRound(round + 1));
    const isRunning = job.state === "running";
    return lens.h(
      "div",
      { id: `job-${id}`, className: "job actions", role: "status" },
      isRunning ? `${title} The first time, the model has to load.` : job.message,
      isRunning && lens.h("progress", { value: job.progress || undefined, "aria-label": title }),
      lens.h("button", { type: "button", onClick: isRunning ? () => tell(id, "cancel") : again }, isRunning ? "Cancel" : "Try again"),
    );
  };
})();
