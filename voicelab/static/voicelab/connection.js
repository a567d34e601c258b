// "Test connection": posts the button's form to its own address, and shows the answer in the form's <output>.

function show(output, tone, message) {
  output.classList.remove("info", "good", "bad");
  output.classList.add(tone);
  output.textContent = message;
  output.hidden = false;
}

async function testConnection(button) {
  const output = button.form.querySelector("output");
  button.disabled = true;
  show(output, "info", "Trying…");
  try {
    const response = await fetch(button.dataset.testUrl, { method: "POST", body: new FormData(button.form) });
    const { ok, message } = await response.json();
    show(output, ok ? "good" : "bad", message);
  } catch {
    show(output, "bad", "The Lab did not run the test. Reload the page and try again.");
  } finally {
    button.disabled = false;
  }
}

for (const button of document.querySelectorAll("[data-test-url]")) {
  button.addEventListener("click", () => testConnection(button));
}
