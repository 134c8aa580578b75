// npm install && npm start

import { readSavedRequest, Webhook, WebhookError } from "lacre";

const form = document.querySelector("form");
const output = document.querySelector("output");
const { secret, isRaw, endpointId, headers, body, file, isOld } = form.elements;

function diagnose(fileBytes) {
  if (!secret.value || !headers.value.trim()) return { message: "Paste a secret, the headers and the body." };
  const saved = readSavedRequest(headers.value);
  const signedAt = 1000 * saved.headers["webhook-timestamp"];
  const webhook = new Webhook(secret.value, {
    format: isRaw.checked ? "raw" : undefined,
    endpointId: endpointId.value.trim() || undefined,
    clock: isOld.checked && signedAt < Date.now() ? () => signedAt : Date.now,
  });
  return webhook.diagnose(fileBytes ?? (body.value || saved.body), saved.headers);
}

async function update() {
  const [chosen] = file.files;
  let finding;
  try {
    const fileBytes = await chosen?.arrayBuffer();
    // Something else was typed or chosen while the file was read, and its own update has the last word.
    if (chosen !== file.files[0]) return;
    finding = diagnose(fileBytes);
  } catch (error) {
    // A file that changed on disk cannot be read again, and the last verdict must not stand for it.
    const message = error instanceof WebhookError ? error.message : `Choose the file again. ${error.message}`;
    finding = { cause: error.code, message };
  }
  output.dataset.cause = finding.cause ?? "";
  output.textContent = finding.message;
}

form.addEventListener("input", ({ target }) => {
  // The body comes from the box or from a file, so that what is judged is what is shown.
  if (target === body) file.value = "";
  if (target === file) body.value = "";
  update();
});

// Enter would submit the form, and the browser would log the refused address with the secret in it.
form.addEventListener("submit", (event) => event.preventDefault());
