// Shows the frame that the controls select. milpaper/notebook/explorer.py writes the frames.
document.addEventListener("DOMContentLoaded", () => {
  for (const figure of document.querySelectorAll(".explorer")) {
    const form = figure.querySelector("form");
    const update = () => {
      const key = [...new FormData(form).values()].join("-");
      for (const frame of figure.querySelectorAll("[data-frame]")) frame.hidden = frame.dataset.frame !== key;
      for (const slider of form.querySelectorAll("[type=range]")) {
        const value = slider.dataset.values.split(" ")[slider.value];
        slider.setAttribute("aria-valuetext", value);
        slider.nextElementSibling.value = value;
      }
    };
    form.addEventListener("input", update);
    // The theme turns the page on the arrow keys, which these controls need.
    form.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
    form.hidden = false;
    update();
  }
});
