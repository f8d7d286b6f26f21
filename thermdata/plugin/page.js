// What the plugin needs of the App's page. FiftyOne runs this before it draws anything.
(() => {
  const { Operator, OperatorConfig, registerOperator } = window.__foo__;

  class OpenTab extends Operator {
    get config() {
      return new OperatorConfig({ name: "open_tab", label: "Open a tab", unlisted: true });
    }

    async execute({ params }) {
      window.open(params.url, "_blank");
    }
  }
  registerOperator(OpenTab, "@thermdata/frames");

  // Its advertisement would come back on every new port.
  localStorage.setItem("fiftyone-enterprise-tooltip-seen", "true");

  // Labels are edited in thermdata's editor. Changes made in the App's own would be lost.
  document.head.insertAdjacentHTML("beforeend", "<style>[data-cy=annotate] { display: none !important; }</style>");

  // The App has no setting for its dots, which hide a small person. A joint is the circle whose radius is 4 times the
  // width of its limbs in the grid, and 4/3 times in the full view.
  const arc = CanvasRenderingContext2D.prototype.arc;
  CanvasRenderingContext2D.prototype.arc = function (x, y, radius, ...rest) {
    const is = (ratio) => Math.abs(radius / this.lineWidth - ratio) < 1e-4;
    arc.call(this, x, y, is(4) ? radius * 0.3 : is(4 / 3) ? radius * 0.6 : radius, ...rest);
  };
})();
