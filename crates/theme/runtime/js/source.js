// Makes WordPress's own blocks look in the editor like the elements that they came from.
(() => {
  /** Blocks whose own element the theme leaves out of the page. */
  const WRAPPERS = /^core\/(image|table|post-featured-image|navigation|query|post-template)$/;
  /** The tags that stand in for a paragraph's. Text without an element gets one that no stylesheet names. */
  const TEXT_TAGS = /^(div|span|li|dt|dd|address|blockquote|figcaption|label|legend|time|small|strong|b|em|i|cite|code|del|s|header|footer)$/;

  /** @param {CoreBlockProps} props */
  function likeness({ name, attributes: { anchor, metadata: { source, spaceBefore, spaceAfter } = {} } }) {
    /** @type {Record<string, string>} */
    const props = {};
    // The editor gives every block an id of its own.
    if (anchor) props["data-trimsail-id"] = anchor;
    if (name === "core/template-part" || (source && WRAPPERS.test(name))) props["data-trimsail-through"] = "";
    if (name === "core/navigation" && source) {
      props["data-trimsail-items"] = JSON.stringify([source.itemClass, source.linkClass]);
    } else if (source || name === "core/separator") {
      const inner = source?.tag === "img" || source?.tag === "table" ? source.tag : "";
      props["data-trimsail-attributes"] = JSON.stringify([inner, source?.attributes ?? {}]);
    }
    if (name.startsWith("core/post-") && source?.tag === "" && !WRAPPERS.test(name)) props["data-trimsail-inline"] = "";
    if (name === "core/paragraph" && source?.tag !== undefined) {
      props.tagName = TEXT_TAGS.test(source.tag) ? source.tag : "data";
      props["data-space"] = `${spaceBefore === "" ? "" : "before"} ${spaceAfter === "" ? "" : "after"}`;
    }
    return props;
  }

  /**
   * Whether the owner wrote it. `has_own_look` in own.php is this rule's twin.
   * @param {CoreBlockProps} props
   */
  const isOwn = ({ name, attributes: { className, metadata = {} } }) =>
    /^core\/(paragraph|heading|list|quote|table|code|preformatted|details|separator|image)$/.test(name) &&
    !className &&
    !["source", "spaceBefore", "spaceAfter", "imported"].some((note) => note in metadata);

  wp.hooks.addFilter("editor.BlockListBlock", "trimsail/source", (/** @type {unknown} */ Block) => {
    return (/** @type {CoreBlockProps} */ props) =>
      wp.element.createElement(Block, {
        ...props,
        className: isOwn(props) ? `${props.className ?? ""} trimsail-own` : props.className,
        wrapperProps: { ...props.wrapperProps, ...likeness(props) },
      });
  });

  // With this support, the sidebar opens on a panel for each icon of the page.
  wp.hooks.addFilter("blocks.registerBlockType", "trimsail/source", (/** @type {{name: string, supports?: object}} */ type) =>
    type.name === "core/html" ? { ...type, supports: { ...type.supports, listView: false } } : type,
  );

  wp.richText.registerFormatType("trimsail/icon", {
    title: "Icon",
    tagName: "trimsail-icon",
    className: null,
    contentEditable: false,
    edit: () => null,
  });
})();
