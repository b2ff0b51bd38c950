# make deb, make rpm: the distributions' packages, from the tarball, into packages/.

EXTRA_DIST += packaging/debian packaging/rpm

package_directory = $(abs_builddir)/packages
# The nested builds take no options or variables from this make.
without_make_flags = env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL

.PHONY: deb rpm clean-packages
deb: dist-gzip
	rm -rf '$(package_directory)/$(distdir)' && $(MKDIR_P) '$(package_directory)'
	tar -C '$(package_directory)' -xzf $(distdir).tar.gz
	cd '$(package_directory)/$(distdir)' && cp -R packaging/debian debian && \
		sed "s/@""VERSION@/$(VERSION)/; s/@""DATE@/$$(date -Rr NEWS)/" debian/changelog.in \
			>debian/changelog && \
		$(without_make_flags) dpkg-buildpackage --build=binary --no-sign $(DEBFLAGS)
	rm -rf '$(package_directory)/$(distdir)'

rpm: dist-gzip
	$(MKDIR_P) '$(package_directory)'
	sed "s/@""VERSION@/$(VERSION)/" $(srcdir)/packaging/rpm/brio.spec.in \
		>'$(package_directory)/brio.spec'
	$(without_make_flags) rpmbuild -bb --define '_topdir $(package_directory)/rpmbuild' \
		--define '_sourcedir $(abs_builddir)' --define '_rpmdir $(package_directory)' \
		$(RPMFLAGS) '$(package_directory)/brio.spec'
	rm -rf '$(package_directory)/rpmbuild'

clean-local: clean-packages
clean-packages:
	rm -rf '$(package_directory)'
