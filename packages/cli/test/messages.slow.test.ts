import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import ts from "typescript";
import { describe, expect, it } from "vitest";
import { ROOT } from "../../../test/support/processes.ts";
import { SUBCOMMANDS } from "../src/program.ts";
import { ADVICE, FLAG_OF_OPTION, reword } from "../src/reword.ts";

describe("the messages in the packages' source", () => {
  const texts: { file: string; text: string }[] = [];
  const options = new Set(FLAG_OF_OPTION.keys());
  const files = readdirSync(join(ROOT, "packages"))
    .filter((name) => name !== "cli")
    .flatMap((name) =>
      readdirSync(join(ROOT, "packages", name, "src"), { recursive: true }).map(
        (path) => `${name}/src/${path}`,
      ),
    )
    .filter((file) => file.endsWith(".ts") && !file.includes("/testing/"));
  for (const file of files) {
    (function visit(node) {
      if (ts.isInterfaceDeclaration(node) && /(Options|Sources)$/.test(node.name.text))
        for (const { name } of node.members) if (name) options.add(name.text);
      const text = ts.isTemplateExpression(node)
        ? node.head.text + node.templateSpans.map(({ literal }) => `1${literal.text}`).join("")
        : ts.isStringLiteralLike(node)
          ? node.text
          : "";
      // Backticks mark the descriptions that go into the manual.
      if (text.includes(" ") && !text.includes("`")) texts.push({ file, text });
      ts.forEachChild(node, visit);
    })(ts.createSourceFile(file, readFileSync(join(ROOT, "packages", file), "utf8"), ts.ScriptTarget.Latest));
  }
  const flags = SUBCOMMANDS.flatMap((subcommand) => {
    const command = new Command();
    subcommand.define(command);
    return command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
  });
  const having = (isWrong, exceptions) =>
    texts.filter(({ text }) => isWrong(text) && !exceptions.some((words) => text.includes(words)));

  it("name no option or call that the command leaves as it is", () => {
    /** Answers to calls that the command never makes, and words that only look like options. */
    const exceptions = [
      "Call run(signal) once",
      "Call zones.of with",
      "pass { allowUnmarked: true }",
      "Pass options such as",
      "Pass an object such as",
      "cloudConf and cloud must be strings",
      "asks for the loadBalancerClass",
      "the loadBalancerClass of another controller",
      "answer of endpointNodes",
      "Pass the option endpointNodes",
      "Call delete again when Cinder answers",
    ];
    const camelCase = [...options].filter((name) => /[A-Z]/.test(name));
    const forPrograms = new RegExp(
      [
        String.raw`\b(${camelCase.join("|")})\b`,
        String.raw`\b(${[...options].join("|")}): (\[|"|true|false)`,
        String.raw`\b(http|routes|instances|loadBalancer|zones)\.[a-z]`,
        String.raw`\b[Cc]all (plan|ensure|update|delete|sync|get|list|run)`,
        String.raw`\b[Cc]onnect with\b`,
      ].join("|"),
    );
    expect(texts.length).toBeGreaterThan(500);
    expect(having((text) => forPrograms.test(reword(text)), exceptions)).toEqual([]);
  });

  it("name none of the command's flags", () => {
    /** Flags of the same name that other programs have. */
    const exceptions = ["--cloud-provider=", "that kube-controller-manager has", "Neither --cluster-cidr"];
    const namesFlag = (text) => text.match(/--[a-z-]+/g)?.some((flag) => flags.includes(flag));
    expect(having(namesFlag, exceptions)).toEqual([]);
  });

  it("still have each piece of advice that is reworded, and each option leads to a real flag", () => {
    expect([...ADVICE.keys()].filter((advice) => !texts.some(({ text }) => text.includes(advice)))).toEqual(
      [],
    );
    expect(flags).toEqual(expect.arrayContaining([...FLAG_OF_OPTION.values()]));
  });
});
