// The component's entry point, which Streamlit calls on every run. It creates one view per
// element and afterwards only updates it.
export default function ({ data, parentElement, setTriggerValue }) {
  parentElement.emit = (value) => setTriggerValue("event", { value });
  parentElement.latest = data;
  parentElement.view ??= import(new URL(`${data.staticUrl}/page.js`, document.baseURI)).then(
    (page) => page.createView(parentElement, data),
  );
  parentElement.view.then((view) => view.update(parentElement.latest));
}
