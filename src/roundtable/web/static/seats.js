// The seats of a new run: models dealt in turn, or a row for each seat.

export class Seats {
  #root;
  #rows;
  #planned = [];

  constructor(root, changed) {
    this.#root = root;
    this.#rows = root.querySelector("ol");
    root.addEventListener("click", ({ target }) => {
      if (target.matches("[data-add]")) this.#add().querySelector("[data-part]").focus();
      else if (target.matches("[data-remove]")) {
        target.closest("li").remove();
        root.querySelector("[data-add]").focus();
      } else return;
      changed();
    });
  }

  get #mode() {
    return this.#root.querySelector("[name=_seating]:checked").value;
  }

  get rows() {
    return [...this.#rows.children].map((row) =>
      Object.fromEntries([...row.querySelectorAll("[data-part]")].map((c) => [c.dataset.part, c.value])),
    );
  }

  set rows(seats) {
    this.#rows.replaceChildren();
    for (const seat of seats) this.#add(seat);
  }

  /** The seats of the last estimate, which the rows start from. */
  set planned(seats) {
    this.#planned = seats;
  }

  show() {
    const own = this.#mode === "own";
    this.#root.querySelector(".dealt").hidden = own;
    this.#root.querySelector(".own").hidden = !own;
    if (own && !this.#rows.children.length) this.rows = this.#planned.length ? this.#planned : [{}, {}];
  }

  options() {
    const { names } = this.#root.dataset;
    if (this.#mode !== "own") return { ...this.#dealt(), ...(this.#mode === "auto" && { [names]: ["auto"] }) };
    const rows = this.rows;
    const sided = this.#root.querySelector("[data-part=side]")?.offsetParent;
    const side = (which) => rows.filter((row) => row.side === which).map((row) => row.name);
    return {
      models: rows.map(({ name, model }) => (name.trim() ? `${name}=${model}` : model)),
      ...(names && { [names]: rows.map((row) => row.name) }),
      ...(sided && { pro: side("pro"), con: side("con") }),
    };
  }

  #dealt() {
    const boxes = [...this.#root.querySelectorAll("[name=_dealt]")];
    const models = boxes.filter((box) => box.checked).map((box) => box.value);
    if (!models.length) throw new Error("No model is ticked. Tick at least one.");
    // Left as it is, the config stands, with the models that it binds to roles.
    const asConfigured = boxes.every((box) => box.checked === box.defaultChecked);
    return asConfigured && this.#root.querySelector("[data-configured]") ? {} : { models };
  }

  #add(seat = {}) {
    const row = this.#root.querySelector("template").content.firstElementChild.cloneNode(true);
    const taken = this.rows.map(({ name }) => name);
    for (const control of row.querySelectorAll("[data-part]")) {
      const { part } = control.dataset;
      const known = [...(control.options ?? [])].map((option) => option.value);
      if (part in seat && (!control.options || known.includes(seat[part]))) control.value = seat[part];
      else if (part === "name") control.value = known.find((name) => !taken.includes(name)) ?? known[0] ?? "";
    }
    this.#rows.append(row);
    return row;
  }
}
