#include <cstdio>
#include <string>

struct Bed {
	Bed();
	~Bed();
	std::string sow(const std::string &name);
	void load(const char *filename);
	void fail();
	void say(const char *format, ...);
	std::string sown;
};

Bed::Bed() { printf("made "); }
Bed::~Bed() { printf("freed"); }
void Bed::fail() { throw 1; }
void Bed::say(const char *, ...) {}

std::string Bed::sow(const std::string &name)
{
	printf("sown:%s ", name.c_str());
	return sown = name;
}

void Bed::load(const char *filename)
{
	char text[9] = "";

	if (fread(text, 1, 8, fopen(filename, "r")))
		printf("loaded:%s ", text);
}
