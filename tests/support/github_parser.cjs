// Answers one JSON request a line with GitHub's own parser and evaluator. See github_parser.py.
const readline = require("node:readline");
const { workflows, actions, expressions } = require(process.argv[2]);
const { data, Evaluator, Lexer, Parser } = expressions;

// A token as JSON. An expression, or text that holds some, becomes {"$": source}.
function plain(token) {
  if (workflows.isBasicExpression(token)) return { $: token.expression };
  if (workflows.isSequence(token)) return [...token].map(plain);
  if (workflows.isMapping(token)) {
    return Object.fromEntries([...token].map(({ key, value }) => [key.toString(), plain(value)]));
  }
  return token.value ?? null;
}

async function parse({ name, content, isAction }) {
  const read = isAction ? actions.parseAction : workflows.parseWorkflow;
  const { context, value } = read({ name, content }, new workflows.NoOperationTraceWriter());
  const document = value && plain(value);
  if (value && !isAction) {
    // The conversion checks more, and adds the `success()` that a condition implies.
    const template = await workflows.convertWorkflowTemplate(context, value);
    for (const job of template.jobs ?? []) {
      const written = document.jobs[job.id.value];
      written.if = plain(job.if);
      job.steps?.forEach((step, index) => (written.steps[index].if = plain(step.if)));
    }
  }
  return { errors: context.errors.getErrors().map((error) => error.message), document };
}

function evaluate({ source, contexts, checks }) {
  const functions = Object.entries(checks).map(([name, answer]) => ({
    name,
    minArgs: 0,
    maxArgs: 0,
    call: () => new data.BooleanData(answer),
  }));
  const tree = new Parser(new Lexer(source).lex().tokens, Object.keys(contexts), functions).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);
  const result = new Evaluator(tree, values, new Map(functions.map((f) => [f.name, f]))).evaluate();
  return { value: JSON.parse(JSON.stringify(result, data.replacer)) };
}

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    try {
      console.log(JSON.stringify(request.source ? evaluate(request) : await parse(request)));
    } catch (error) {
      console.log(JSON.stringify({ errors: [`${error}`] }));
    }
  }
})();
