// A phone would fit an opened image to its screen, and so enlarge nothing. There it grows in place.
document.addEventListener("click", (event) => {
  const figure = event.target.closest("a.full-size");
  if (figure && matchMedia("(max-width: 600px)").matches) {
    event.preventDefault();
    figure.classList.toggle("enlarged");
  }
});

// Paper is white, so the dark theme's pale text would be hard to read.
let themeOnScreen;
addEventListener("beforeprint", () => {
  themeOnScreen = document.documentElement.dataset.theme;
  document.documentElement.dataset.theme = "light";
});
addEventListener("afterprint", () => { document.documentElement.dataset.theme = themeOnScreen; });
