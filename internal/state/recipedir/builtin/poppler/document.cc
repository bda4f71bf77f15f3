// Opens the input as a PDF, reads all that describes it, draws its pages, and saves it again.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include <poppler-destination.h>
#include <poppler-document.h>
#include <poppler-embedded-file.h>
#include <poppler-font.h>
#include <poppler-image.h>
#include <poppler-page-renderer.h>
#include <poppler-page-transition.h>
#include <poppler-page.h>
#include <poppler-toc.h>

namespace {

constexpr int max_pages = 2, max_depth = 4, side = 64;
constexpr size_t max_size = 1 << 16;

void walk(const poppler::toc_item *item, int depth)
{
	item->title().to_utf8();
	if (depth < max_depth)
		for (const auto *child : item->children())
			walk(child, depth + 1);
}

void describe(poppler::document &document)
{
	std::string permanent, update;

	for (const auto &key : document.info_keys())
		document.info_key(key).to_latin1(), document.info_date_t(key);
	document.metadata(), document.page_mode(), document.page_layout(), document.is_linearized();
	document.get_pdf_id(&permanent, &update), document.has_permission(poppler::perm_print);
	document.create_destination_map();
	for (const auto &font : document.fonts())
		font.name(), font.is_subset();
	for (const auto *file : document.embedded_files())
		file->name(), file->description(), file->mime_type(), file->checksum(), file->data();
	if (std::unique_ptr<poppler::toc> toc{document.create_toc()})
		walk(toc->root(), 0);
}

// The input's last byte picks the options, since a PDF may end in anything.
void show(const poppler::page &page, unsigned choice)
{
	static const poppler::image::format_enum formats[] = {
		poppler::image::format_argb32, poppler::image::format_rgb24, poppler::image::format_gray8, poppler::image::format_mono};
	poppler::page_renderer renderer;
	poppler::rectf found;

	page.label(), page.orientation(), page.duration(), page.transition(), page.page_rect(poppler::trim_box);
	page.text(poppler::rectf(), choice & 1 ? poppler::page::raw_order_layout : poppler::page::physical_layout);
	page.text_list(poppler::page::text_list_include_font);
	page.search(poppler::ustring::from_latin1("lily"), found, poppler::page::search_from_top, poppler::case_insensitive);
	renderer.set_render_hints(choice >> 1 & 7);
	renderer.set_image_format(formats[choice >> 4 & 3]);
	renderer.render_page(&page, 36, 36, 0, 0, side, side, poppler::rotation_enum(choice >> 6));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size == 0 || size > max_size)
		return 0;
	poppler::set_debug_error_function([](const std::string &, void *) {}, nullptr);
	std::unique_ptr<poppler::document> document{poppler::document::load_from_raw_data(reinterpret_cast<const char *>(data), int(size))};
	if (!document || (document->is_locked() && document->unlock("lily", "lily")))
		return 0;
	describe(*document);
	for (int i = 0; i < std::min(document->pages(), max_pages); i++)
		if (std::unique_ptr<poppler::page> page{document->create_page(i)})
			show(*page, data[size - 1]);
	if (data[size - 1] % 4 == 2) {
		document->set_title(poppler::ustring::from_latin1("lily"));
		document->save("/dev/null");
	}
	return 0;
}
