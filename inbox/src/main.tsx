import { render } from "preact";
import { App } from "./app.js";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/list.css";
import "./styles/bulk.css";
import "./styles/action.css";
import "./styles/values.css";
import "./styles/plan.css";
import "./styles/pages.css";
import "./styles/charts.css";
import "./styles/activity.css";

const root = document.getElementById("app");
if (root) render(<App />, root);
