// Going back can revive a page whose form was already sent. Sending it then is meant, so it must not pass for a repeat.

addEventListener("pageshow", ({ persisted, timeStamp }) => {
  if (!persisted) return;
  for (const stamp of document.querySelectorAll("[name=form_stamp]")) {
    stamp.after(Object.assign(document.createElement("input"), { type: "hidden", name: "_revived", value: timeStamp }));
  }
});
