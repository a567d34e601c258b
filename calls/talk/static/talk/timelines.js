import { byId, element, pageData } from "./dom.js";
import { headline, waterfall } from "./waterfall.js";

for (const timeline of pageData("timelines-data")) {
  const when = element("span", { className: "lab-muted" }, new Date(timeline.at).toLocaleString());
  const heading = element("div", { className: "lab-row spread" }, element("h2", {}, headline(timeline)), when);
  byId("timelines").append(element("section", { className: "lab-card" }, heading, waterfall(timeline)));
}
