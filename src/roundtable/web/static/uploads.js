// Attached files. The server turns each into text at once, and the form sends that text along.
import { kept, post } from "./shared.js";

export class Uploads {
  files;
  reading = Promise.resolve();
  #root;
  #key;
  #changed;

  constructor(root, formKey, changed) {
    this.field = root.dataset.uploads;
    this.#root = root;
    this.#key = `${formKey}/${this.field}`;
    this.#changed = changed;
    this.files = kept.get(this.#key) ?? [];
    this.#draw();
    root.querySelector("input").addEventListener("change", ({ target }) => {
      const picked = [...target.files];
      target.value = "";
      this.reading = this.reading.then(() => this.#read(picked));
    });
  }

  get needed() {
    return "needed" in this.#root.dataset;
  }

  forget() {
    kept.drop(this.#key);
  }

  async #read(picked) {
    const problems = [];
    this.#root.ariaBusy = "true";
    for (const file of picked) {
      try {
        const read = await post(`/files?${new URLSearchParams({ name: file.name })}`, file);
        if (this.files.some(({ name, text }) => name === read.name && text !== read.text)) {
          problems.push(`${read.name} replaced the file of that name. To attach both, rename one.`);
        }
        this.files = [...this.files.filter(({ name }) => name !== read.name), read];
      } catch (error) {
        problems.push(error.message.includes(file.name) ? error.message : `${file.name}: ${error.message}`);
      }
    }
    this.#root.ariaBusy = null;
    this.#update(problems);
  }

  #update(problems = []) {
    if (!kept.set(this.#key, this.files)) problems.push("These files are too large to outlast a reload.");
    this.#root.querySelector(".problem").textContent = problems.join("\n");
    this.#draw();
    this.#changed();
  }

  #draw() {
    const element = (name, textContent, rest) => Object.assign(document.createElement(name), { textContent }, rest);
    const rows = this.files.map((file) => {
      const lines = file.text.trimEnd().split("\n").length;
      const facts = [`${lines.toLocaleString("en")} line${lines === 1 ? "" : "s"}`, ...file.warnings].join(". ");
      const remove = element("button", "×", { type: "button", ariaLabel: `Remove ${file.name}` });
      remove.addEventListener("click", () => {
        this.files = this.files.filter((other) => other !== file);
        this.#update();
        this.#root.querySelector("input").focus();
      });
      const row = element("li", "");
      row.append(element("b", file.name), element("small", facts), remove);
      return row;
    });
    this.#root.querySelector("ul").replaceChildren(...rows);
  }
}
