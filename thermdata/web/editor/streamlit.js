// Fitting in with the Streamlit page round the editor.

/** @param {HTMLElement} root @param {AbortSignal} signal */
export function fitIntoPage(root, signal) {
  const header = document.querySelector('[data-testid="stHeader"]');
  const resizes = new ResizeObserver(() => (root.style.top = `${header?.getBoundingClientRect().bottom}px`));
  if (header) resizes.observe(header);

  // When the server is gone, Streamlit blocks the page with a dialog. The editor works on, and says so itself.
  const dialogs = new MutationObserver(() => {
    const dialog = document.querySelector('[role="dialog"]');
    if (!dialog?.textContent?.includes("Connection error")) return;
    /** @type {HTMLElement | null} */ (dialog.querySelector('button[aria-label="Close"]'))?.click();
  });
  dialogs.observe(document.body, { childList: true, subtree: true });

  signal.addEventListener("abort", () => {
    resizes.disconnect();
    dialogs.disconnect();
  });
}
