// What the plugin adds to the App's page. FiftyOne runs this before it draws anything.
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useRef, useState } = window.React;
  const { useRecoilBridgeAcrossReactRoots_UNSTABLE: useBridge, useRecoilValue, useSetRecoilState } = window.recoil;
  const { Operator, OperatorConfig, executeOperator, registerOperator, types } = window.__foo__;
  const { PluginComponentType, registerComponent } = window.__fop__;
  const fos = window.__fos__;

  const PLUGIN = "@thermdata/frames";
  const POLL_MS = 1000;

  const fetchStatus = () =>
    fetch("/thermdata/status")
      .then((answer) => answer.json())
      .catch(() => null);
  const atStart = fetchStatus();
  let cropped = false;

  class OpenTab extends Operator {
    get config() {
      return new OperatorConfig({ name: "open_tab", label: "Open a tab", unlisted: true });
    }

    async execute({ params }) {
      window.open(params.url, "_blank");
    }
  }

  /** Chooses the model, slice and view. It is always on the page, so it also keeps the grid up to date. */
  function Chooser() {
    const status = useStatus();
    const choice = useChoice();
    const showSavedView = useSetRecoilState(fos.viewName);
    useClearedLeftovers();
    useBatchedTagging();
    const stale = useRedrawing(status);
    const lastModel = useLastModel(status);
    const model = choice.model || lastModel || "";
    useEmptiedGrid(model);
    if (!status) return null;

    const choose = async (change) => {
      const query = new URLSearchParams({ ...choice, ...change });
      const { ok, url } = await fetch(`${location.pathname}?${query}`, { method: "HEAD" });
      if (ok) showSavedView(new URL(url).searchParams.get("view") || null);
    };
    const select = (label, key, value, options) =>
      h(
        "label",
        null,
        h("span", null, label),
        h(
          "select",
          { "aria-label": label, value, onChange: (event) => choose({ [key]: event.target.value }) },
          options.map(([value, text]) => h("option", { key: value, value }, text)),
        ),
      );
    const named = (names) => [...new Set(names)].filter(Boolean).map((name) => [name, name]);
    const noModel = model ? [] : [["", status.token && !status.models.length ? "None is scored" : "Updating…"]];
    const ownView = choice.view in status.views ? [] : [[choice.view, "Your own"]];
    return h(
      "div",
      { className: "thermdata-chooser", "data-stale": stale },
      select("Model", "model", model, [...noModel, ...named([...status.models, choice.model])]),
      select("Slice", "slice", choice.slice, [["", "Any"], ...named([...status.slices, choice.slice])]),
      select("View", "view", choice.view, [...ownView, ...Object.entries(status.views)]),
    );
  }

  /** The index's state, as the server last told it. */
  function useStatus() {
    const [status, setStatus] = useState(null);
    useEffect(() => {
      const ask = async () => {
        const now = !document.hidden && (await fetchStatus());
        if (now) setStatus(now);
      };
      ask();
      const timer = setInterval(ask, POLL_MS);
      document.addEventListener("visibilitychange", ask);
      return () => {
        clearInterval(timer);
        document.removeEventListener("visibilitychange", ask);
      };
    }, []);
    return status;
  }

  /** The choice that the grid shows. The Browse page around the App is told, to keep it in its address. */
  function useChoice() {
    const [first] = useRecoilValue(fos.view);
    const saved = useRecoilValue(fos.viewName) && new URLSearchParams(location.search).get("view");
    const pipeline = first?.kwargs.find(([name]) => name === "pipeline")?.[1];
    const query = pipeline?.[0]?.$match?.$comment ?? String(new URLSearchParams(saved ? { view: saved } : {}));
    useEffect(() => window.parent.postMessage({ thermdataChoice: query }, "*"), [query]);
    return { view: "", slice: "", model: "", ...Object.fromEntries(new URLSearchParams(query)) };
  }

  /** Drops a sort that would override a newly opened saved view, and a selection that a filter might hide. */
  function useClearedLeftovers() {
    const name = useRecoilValue(fos.viewName);
    const setSort = useSetRecoilState(fos.gridSortBy);
    useEffect(() => {
      if (name) setSort(null);
    }, [name]);

    const filters = JSON.stringify(useRecoilValue(fos.filters));
    const selected = useRecoilValue(fos.selectedSamples).size;
    useEffect(() => {
      if (selected) executeOperator("clear_selected_samples");
    }, [filters]);
  }

  /**
   * Batches the App's state updates while it tags. It then empties Recoil's caches one selector at a time, and would work
   * out every field again after each, which takes minutes with as many fields as ours.
   */
  function useBatchedTagging() {
    const store = useBridge()({}).props.store_INTERNAL;
    const tagging = useRecoilValue(fos.anyTagging);
    useLayoutEffect(() => {
      if (!tagging) return;
      const [{ replaceState }, updates] = [store, []];
      const flush = () => replaceState((state) => updates.splice(0).reduce((next, update) => update(next), state));
      store.replaceState = (update) => {
        if (updates.push(update) === 1) queueMicrotask(flush);
      };
      return () => {
        store.replaceState = replaceState;
      };
    }, [tagging]);
  }

  /** Redraws the grid after the index has changed. Returns whether its patches may be old until then. */
  function useRedrawing(status) {
    const name = useRecoilValue(fos.viewName);
    const patchesOf = useRecoilValue(fos.isPatchesView) ? (name ?? "") : null;
    const open = useRecoilValue(fos.isModalActive);
    const selected = useRecoilValue(fos.selectedSamples).size > 0;
    const [drawn, setDrawn] = useState(null);
    const busy = useRef(false);
    const uncut = patchesOf !== null && patchesOf !== drawn?.patchesOf;
    cropped = patchesOf !== null;

    useEffect(() => {
      if (!drawn) atStart.then((first) => setDrawn({ ...first, patchesOf: null }));
      if (!drawn || !status?.token || busy.current) return;
      const relaid = drawn.layout !== status.layout;
      // An open frame or a selection stays as it is until the user has done with it, unless the models have changed.
      const changed = drawn.token !== status.token && (relaid || !(open || selected));
      if (!changed && !uncut) {
        if (drawn.patchesOf !== patchesOf) setDrawn({ ...drawn, patchesOf });
        return;
      }
      const redraw = () => {
        if (selected) executeOperator("clear_selected_samples");
        // Reloading the data set drops the filters and the scroll position. Reloading the samples keeps both, but
        // takes the grid's pages from the cache unless that is marked as stale.
        fos.getCurrentEnvironment().commitUpdate((cache) => cache.invalidateStore());
        executeOperator(relaid ? "reload_dataset" : "reload_samples", {}, { callback: done });
      };
      const done = () => {
        busy.current = false;
        setDrawn({ ...status, patchesOf });
      };
      busy.current = true;
      if (patchesOf === null) redraw();
      else executeOperator(`${PLUGIN}/refresh_patches`, {}, { callback: redraw });
    }, [status, drawn, patchesOf, open, selected]);
    return uncut;
  }

  /** The model that was scored last, but only while the grid shows that one's scores. */
  function useLastModel(status) {
    const redraws = useRecoilValue(fos.refresher);
    const [drawn, setDrawn] = useState(null);
    useEffect(() => {
      atStart.then((first) => setDrawn((status ?? first)?.models[0]));
    }, [redraws]);
    return drawn === status?.models[0] ? drawn : undefined;
  }

  /** Takes a model's tiles away together with its name. The App would leave them for a moment longer. */
  function useEmptiedGrid(model) {
    const before = useRef(model);
    useLayoutEffect(() => {
      if (before.current && before.current !== model)
        document.querySelectorAll("[data-cy=fo-grid] [data-cy=looker]").forEach((tile) => tile.remove());
      before.current = model;
    }, [model]);
  }

  class PlaceChooser extends Operator {
    get config() {
      return new OperatorConfig({ name: "chooser", label: "Choose what to show", unlisted: true });
    }

    async resolvePlacement() {
      if (location.pathname.includes("/thermdata-"))
        return new types.Placement(types.Places.HEADER_ACTIONS, new types.ComponentView("ThermdataChooser"));
    }
  }

  registerComponent({
    name: "ThermdataChooser",
    component: Chooser,
    type: PluginComponentType.Component,
    activator: () => true,
  });
  registerOperator(OpenTab, PLUGIN);
  registerOperator(PlaceChooser, PLUGIN);

  const styles = new URL("page.css", document.currentScript.src);
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: styles }));

  // Its advertisement would come back on every new port.
  localStorage.setItem("fiftyone-enterprise-tooltip-seen", "true");

  // The App has no setting for its dots, which hide a small person. A joint is the circle whose radius is 4 times the
  // width of its limbs in the grid, and 4/3 times in the full view.
  const arc = CanvasRenderingContext2D.prototype.arc;
  CanvasRenderingContext2D.prototype.arc = function (x, y, radius, ...rest) {
    const is = (ratio) => Math.abs(radius / this.lineWidth - ratio) < 1e-4;
    arc.call(this, x, y, is(4) ? radius * 0.3 : is(4 / 3) ? radius * 0.6 : radius, ...rest);
  };

  // Nor has it one for its lines, which are lost on a white-hot body that fills a patch.
  const stroke = CanvasRenderingContext2D.prototype.stroke;
  CanvasRenderingContext2D.prototype.stroke = function (...path) {
    const width = this.lineWidth;
    if (cropped) this.lineWidth = Math.max(width, 1.8 / this.getTransform().a);
    stroke.apply(this, path);
    this.lineWidth = width;
  };
})();
